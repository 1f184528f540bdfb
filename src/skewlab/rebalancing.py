"""The plots of the lab on rebalancing. Any formula that an exercise asks for is passed in."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from skewlab import plots
from skewlab.errors import SkewlabError
from skewlab.waiting import needs

Scored = Mapping[str, tuple[ArrayLike, ArrayLike]]
"""By model's name: each case's label, 0 or 1, and its probability of being 1."""

BINS = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
"""Narrow at the low end, where most probabilities of a rare outcome lie."""
_MARKERS = "os^Dv"


def after_exercise(number: int) -> AbstractContextManager[None]:
    """Around code that calls a student's function: say so quietly if it is not written yet."""
    return needs(f"exercise {number}")


def cost_curve(
    labels: ArrayLike, scores: ArrayLike, *, cost_fp: float, cost_fn: float, chosen: float
) -> None:
    """Draw the total cost of the errors at each threshold, with a line at the `chosen` one."""
    hits, alarms = plots.flagged(labels, scores)
    thresholds = np.unique(np.asarray(scores, dtype=float))[::-1]
    nothing = cost_fn * hits[-1]
    _, ax = plots.figure(width=6)
    ax.axhline(nothing, label="Flag nothing", **plots.BASELINE)
    costs = cost_fp * alarms + cost_fn * (hits[-1] - hits)
    ax.plot(thresholds, costs, drawstyle="steps-post", label="Flag when p ≥ threshold")
    ax.axvline(chosen, color=plots.ORANGE, linewidth=1.2, label=f"Threshold {chosen:.2f}")
    ax.set(title=f"When a false alarm costs {cost_fp:g} and a miss costs {cost_fn:g}")
    ax.set(xlabel="Threshold", ylabel="Total cost", xlim=(0, 1), ylim=(0, 1.2 * nothing))
    ax.legend(loc="lower right")


def calibration_points(labels: ArrayLike, scores: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each of `BINS` that holds a case: its mean probability, and its share of positives."""
    classes, values = np.asarray(labels), np.asarray(scores, dtype=float)
    if classes.shape != values.shape or not np.isin(classes, (0, 1)).all():
        raise SkewlabError("A calibration curve needs one label, 0 or 1, for each probability.")
    if not ((values >= 0) & (values <= 1)).all():
        raise SkewlabError("A calibration curve needs probabilities, which lie from 0 to 1.")
    _, group, sizes = np.unique(
        np.digitize(values, BINS[1:-1]), return_inverse=True, return_counts=True
    )
    return np.bincount(group, values) / sizes, np.bincount(group, classes) / sizes


def ranking_and_calibration(scored: Scored) -> None:
    """Draw each model's ROC curve, and beside it its calibration curve."""
    _, (left, right) = plots.figure(2)
    right.plot([0, 1], [0, 1], label="Perfect calibration", **plots.BASELINE)
    for index, (name, (labels, scores)) in enumerate(scored.items()):
        plots.roc_curve(left, labels, scores, name)
        marker = _MARKERS[index % len(_MARKERS)]
        right.plot(*calibration_points(labels, scores), marker=marker, label=name)
    plots.unit_square(
        right, "Calibration curve", "Predicted probability", "Share that is truly malignant"
    )
    right.legend(loc="upper left")


def cost_intervals(intervals: Mapping[str, tuple[float, float]], *, flag_nothing: float) -> None:
    """Draw each model's total cost with its margin of error, the cheapest at the top."""
    names = sorted(intervals, key=lambda name: -intervals[name][0])
    costs, margins = np.transpose([intervals[name] for name in names])
    _, ax = plots.figure(width=7)
    ax.get_gridspec().update(left=0.3)  # Room for the models' names.
    ax.axvline(flag_nothing, label="Flag nothing", **plots.BASELINE)
    ax.errorbar(costs, names, xerr=margins, fmt="o", capsize=3, label="Model")
    ax.set(title="Total cost, with 95% intervals", xlabel="Total cost (lower is better)")
    ax.set_xlim(left=0)
    ax.legend(loc="lower left")


def decision_curves(net_benefit: Callable[[Any, Any, float], float], scored: Scored) -> None:
    """Draw `net_benefit(labels, scores, threshold)` for each model, over both baselines."""
    thresholds = np.linspace(0.005, 0.3, 30)
    none = np.array([], dtype=int)

    def total(labels: ArrayLike, scores: ArrayLike, threshold: float) -> float:
        # A right answer may count on all four cells of the matrix, as `pd.crosstab` does. So it
        # gets new arrays with one more case in each, whose part is then taken off again.
        labels, scores = np.r_[labels, 0, 1, 0, 1], np.r_[scores, 0.0, 0.0, 1.0, 1.0]
        return len(labels) * net_benefit(labels, scores, threshold)

    def curve(labels: ArrayLike, scores: ArrayLike) -> NDArray[np.float64]:
        totals = np.array([total(labels, scores, t) for t in thresholds]) - padding
        return plots.rounded(1000 * totals / np.size(labels))

    # All this comes before the figure, so that an unwritten function leaves no empty one.
    padding = [total(none, none, t) for t in thresholds]
    curves = {name: curve(*pair) for name, pair in scored.items()}
    labels = np.asarray(next(iter(scored.values()))[0])
    everything = curve(labels, np.ones(len(labels)))
    ax: Axes = plots.figure(width=6.4, height=4)[1]
    ax.axhline(0, label="Flag nothing", **plots.BASELINE)
    ax.plot(thresholds, everything, label="Flag everything", **{**plots.BASELINE, "linestyle": ":"})
    for index, (name, benefits) in enumerate(curves.items()):
        marker = _MARKERS[index % len(_MARKERS)]
        ax.plot(thresholds, benefits, marker=marker, markevery=4, markersize=5, label=name)
    best = 1000 * labels.mean()  # Every positive found, with no false alarm.
    ax.set(title="Decision curves", xlim=(0, thresholds[-1]), ylim=(-0.25 * best, 1.15 * best))
    ax.set(xlabel="Threshold", ylabel="Net benefit per 1,000 spots")
    ax.legend(loc="upper right", ncols=2)
