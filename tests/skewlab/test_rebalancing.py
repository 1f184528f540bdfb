import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skewgrade.reference.metrics import Counts
from skewlab import SkewlabError, rebalancing
from skewlab.plots import rounded

LABELS, SCORES = [0, 1, 0, 0, 1, 0], [0.01, 0.03, 0.3, 0.3, 0.3, 1.0]
CASES = st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), min_size=1)


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def lines(panel=0):
    return {line.get_label(): line.get_data() for line in plt.gcf().axes[panel].lines}


def test_the_cost_curve_counts_a_tie_as_flagged():
    rebalancing.cost_curve(LABELS, SCORES, cost_fp=2, cost_fn=7, chosen=0.2)
    thresholds, costs = lines()["Flag when p ≥ threshold"]
    assert list(thresholds) == [1, 0.3, 0.03, 0.01]
    assert list(costs) == [
        Counts.at(LABELS, SCORES, t).cost(false_positive=2, false_negative=7) for t in thresholds
    ]
    assert set(lines()["Flag nothing"][1]) == {14}


def test_the_calibration_curve_skips_empty_bins_and_keeps_a_probability_of_one():
    rebalancing.ranking_and_calibration({"model": (LABELS, SCORES)})
    said, happened = lines(1)["model"]
    assert said == pytest.approx([0.02, 0.3, 1])
    assert happened == pytest.approx([1 / 2, 1 / 3, 0])
    assert set(lines(0)) == {"Random guessing", "model"}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(CASES)
def test_swapping_the_classes_turns_each_share_over(cases):
    labels, scores = np.transpose(cases)
    said, happened = rebalancing.calibration_points(labels, scores)
    assert (np.diff(said) >= 0).all()
    assert rebalancing.calibration_points(1 - labels, scores)[1] == pytest.approx(1 - happened)


@pytest.mark.parametrize(
    ("labels", "scores"), [([-1, 1], [0, 1]), ([0, 1], [0]), ([0, 1], [0, 50]), ([1], [np.nan])]
)
def test_a_calibration_curve_refuses_what_is_no_label_or_probability(labels, scores):
    with pytest.raises(SkewlabError, match="calibration curve needs"):
        rebalancing.calibration_points(labels, scores)


def test_intervals_put_the_cheapest_model_at_the_top():
    rebalancing.cost_intervals({"b": (20, 5), "c": (30, 1), "a": (10, 2)}, flag_nothing=50)
    ax = plt.gca()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "b", "a"]
    assert [list(bar[:, 0]) for bar in ax.collections[0].get_segments()] == [
        [29, 31],
        [15, 25],
        [8, 12],
    ]


def test_intervals_leave_room_for_a_long_name():
    rebalancing.cost_intervals({"Logistic, cost threshold": (20, 5)}, flag_nothing=50)
    assert plt.gca().get_yticklabels()[0].get_window_extent().x0 > 0


def test_decision_curves_use_the_students_function_and_shield_their_data_from_it():
    def net_benefit(labels, scores, threshold):
        benefit = Counts.at(labels, scores, threshold).net_benefit(threshold)
        scores[:] = 0
        return benefit

    rebalancing.decision_curves(net_benefit, {"model": (LABELS, np.array(SCORES))})
    for name, scores in (("model", SCORES), ("Flag everything", [1] * 6)):
        thresholds, benefits = lines()[name]
        assert benefits == pytest.approx(
            rounded([1000 * Counts.at(LABELS, scores, t).net_benefit(t) for t in thresholds])
        )


def test_an_unwritten_function_leaves_one_line_and_no_figure(capsys):
    def unwritten(*_):
        raise NotImplementedError

    with rebalancing.after_exercise(8):
        rebalancing.decision_curves(unwritten, {"model": (LABELS, SCORES)})
    assert "exercise 8" in capsys.readouterr().out
    assert plt.get_fignums() == []


def test_decision_curves_take_a_function_that_needs_all_four_counts():
    def net_benefit(labels, scores, threshold):
        (_, fp), (_, tp) = pd.crosstab(labels, scores >= threshold).to_numpy()
        return (tp - fp * threshold / (1 - threshold)) / len(labels)

    rebalancing.decision_curves(net_benefit, {"model": (LABELS, [0.1] * 6)})
    thresholds, benefits = lines()["model"]
    assert benefits == pytest.approx(
        rounded([1000 * Counts.at(LABELS, [0.1] * 6, t).net_benefit(t) for t in thresholds])
    )


def test_a_fault_in_the_students_function_is_shown_with_its_place_and_stops_nothing(capsys):
    notebook = {"__name__": "__main__"}
    exec("def net_benefit(*_):\n    return 1 / 0", notebook)
    with rebalancing.after_exercise(8):
        rebalancing.decision_curves(notebook["net_benefit"], {"model": (LABELS, SCORES)})
    assert (
        "ZeroDivisionError: division by zero\n  in net_benefit, at line 2"
        in capsys.readouterr().out
    )


def test_both_panels_keep_their_numbers_when_zoomed():
    rebalancing.ranking_and_calibration({"model": (LABELS, SCORES)})
    for ax in plt.gcf().axes:
        for low, high in ((0.1, 0.4), (0.61, 0.62), (-3, 3)):
            ax.set(xlim=(low, high), ylim=(low, high))
            for ticks in (ax.get_xticks(), ax.get_yticks()):
                assert 2 <= sum(low <= tick <= high for tick in ticks) <= 6
