import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from skewlab import SkewlabError, beyond, clinic, plots, rebalancing

CASES = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8).map(lambda n: n / 8)), max_size=30)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(CASES)
def test_the_curves_are_scikit_learns(cases):
    labels, scores = zip((0, 0.5), (1, 0.25), *cases, strict=True)
    left, right = Figure().subplots(1, 2)
    precision, recall, _ = precision_recall_curve(labels, scores)
    drawn = plots.pr_curve(left, labels, scores).get_xydata()
    assert np.allclose(drawn[1:], np.c_[recall, precision][-2::-1])
    across, up, _ = roc_curve(labels, scores, drop_intermediate=False)
    assert np.allclose(plots.roc_curve(right, labels, scores).get_xydata(), np.c_[across, up])


def test_each_plot_has_its_own_baseline_once():
    left, right = Figure().subplots(1, 2)
    for name in ("one", "two"):
        plots.pr_curve(left, [True, False, False, False], [4, 3, 2, 1], name)
        plots.roc_curve(right, [1, 0, 0, 0], [4, 3, 2, 1], name)
    assert list(left.lines[0].get_ydata()) == [0.25, 0.25]
    assert list(right.lines[0].get_ydata()) == [0, 1]
    for ax in (left, right):
        assert [text.get_text() for text in ax.get_legend().texts] == [
            "Random guessing",
            "one",
            "two",
        ]


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_no_label_is_cut_off(columns):
    with plt.rc_context():
        plots.use_style()
        figure, _ = plots.figure(columns)
        for ax in figure.axes:
            plots.roc_curve(ax, [0, 1], [0, 1], "model")
        drawn = figure.get_tightbbox()
    plt.close(figure)
    assert all(figure.bbox_inches.contains(*corner) for corner in drawn.corners())


@pytest.mark.parametrize(
    ("labels", "scores"),
    [([0, 0], [0, 1]), ([-1, 1], [0, 1]), ([0, 1], [0.5]), ([0, 1], [0, np.nan]), ([], [])],
)
def test_what_makes_no_curve_is_refused(labels, scores):
    with pytest.raises(SkewlabError, match="A curve needs"):
        plots.pr_curve(Figure().subplots(), labels, scores)


DAYS = pd.DataFrame({"lead_days": [1, 9, 30, 60], "no_show": [0, 0, 1, 1]})
RATES = pd.DataFrame({"sensitivity": [0.6], "specificity": [0.98]}, index=["plain"])
BOUNDS = [f"{rate}{end}" for rate in ("sensitivity", "precision") for end in ("", "_low", "_high")]
CHARTS = {
    "fits": lambda x: clinic.plot_fits(rare=(DAYS, {"intercept": -6 + x, "slope": 0.2})),
    "rules": lambda x: clinic.plot_rules({"plain": ({"intercept": -6, "slope": 0.2 + x}, 0.5)}),
    "tuning": lambda x: clinic.plot_tuning([0.1, 0.2], [0.4 + x, 0.7], baseline=0.2),
    "curves": lambda x: clinic.plot_curves(DAYS, RATES.assign(precision=0.3) + x),
    "intervals": lambda x: clinic.plot_intervals(pd.DataFrame(0.5 + x, ["plain"], BOUNDS), 0.1),
    "explorer": lambda x: clinic.explore_precision(lambda a, _, b: a * b + x, RATES),
    "decisions": lambda x: rebalancing.decision_curves(lambda *_: x, {"a": ([0, 1], [0.1, 0.9])}),
    "t": lambda x: beyond.plot_t_by_repeats(lambda *_: x, {"a": np.arange(10.0)}, 5),
}


@pytest.mark.parametrize("chart", CHARTS)
def test_answers_that_differ_in_their_last_digits_draw_one_figure(chart, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)

    def drawn(error):
        CHARTS[chart](error)
        points = [line.get_xydata().tobytes() for ax in plt.gcf().axes for line in ax.lines]
        plt.close()
        return points

    assert drawn(1e-13) == drawn(-1e-13) != drawn(0.01)
