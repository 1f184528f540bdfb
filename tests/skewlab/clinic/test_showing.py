"""The explorer, the plots' marks, and cells that wait for an answer."""

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from skewlab import clinic
from skewlab.clinic import explorer
from skewlab.plots import rounded

METRICS = pd.DataFrame(
    {"sensitivity": [0.6, 0.9], "specificity": [0.98, 0.8]}, index=["plain", "<b>mine"]
)


@pytest.fixture
def backend(monkeypatch):
    before = plt.get_backend()
    monkeypatch.setattr(plt, "show", lambda: None)
    yield plt.switch_backend
    plt.close("all")
    plt.switch_backend(before)


def test_the_explorer_shows_only_what_the_students_function_returns(backend):
    backend("module://ipympl.backend_nbagg")
    slider, readout, canvas = explorer.build(lambda sens, _, prev: sens * prev, METRICS).children
    slider.value = 25
    assert "<td>0.600</td><td>0.980</td><td><b>0.150</b>" in readout.value
    assert "&lt;b&gt;mine" in readout.value
    lines = canvas.figure.axes[0].lines
    assert lines[0].get_ydata() == pytest.approx(rounded(0.6 * lines[0].get_xdata() / 100))
    assert lines[-1].get_xydata().tolist() == [[25, 0.225]]


def test_an_unwritten_function_leaves_a_reminder_and_no_figure(backend, capsys):
    backend("agg")

    def unwritten(*_):
        raise NotImplementedError

    with clinic.needs("Exercise 11"):
        clinic.explore_precision(unwritten, METRICS)
    assert "Waiting for Exercise 11" in capsys.readouterr().out
    assert not plt.get_fignums()


def test_waiting_names_what_is_missing_and_hides_no_other_error(capsys):
    with clinic.needs("Exercise 1"):
        eval("balanced_coef")
    assert "'balanced_coef'" in capsys.readouterr().out
    with clinic.needs("Exercise 1"):
        clinic.probability({}, clinic.load("rare"))
    assert "KeyError: 'intercept'" in capsys.readouterr().out
    with pytest.raises(ImportError), clinic.needs("Exercise 1"):
        exec("import a_module_that_the_grader_lacks")


def test_a_rule_is_marked_where_its_curve_meets_its_threshold(backend):
    backend("agg")
    clinic.plot_rules({"plain": ({"intercept": -6, "slope": 0.2}, 0.5)})
    assert plt.gca().lines[1].get_xydata()[0] == pytest.approx([30, 0.5])


def test_the_best_threshold_is_marked(backend):
    backend("agg")
    clinic.plot_tuning([0.1, 0.2, 0.3], [0.4, 0.7, 0.6], baseline=0.2)
    assert plt.gca().lines[1].get_xydata().tolist() == [[0.2, 0.7]]
