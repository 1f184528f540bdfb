"""The one style of the course's plots, and the two curves that every lab draws."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike, NDArray

from skewlab.errors import SkewlabError

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
GREY = "#666666"
BASELINE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}


def use_style() -> None:
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": "medium",
            "axes.titleweight": "bold",
            "axes.titley": 1.0,  # A fixed place spares measuring every tick label to find one.
            "figure.dpi": 90,
            "figure.figsize": (5.6, 4.0),
            "figure.subplot.bottom": 0.14,
            "legend.fontsize": "small",
            "legend.frameon": False,
            "lines.linewidth": 1.8,
        }
    )


def figure(columns: int = 1, *, width: float = 4.4, height: float = 3.6) -> tuple[Figure, Any]:
    """Like `plt.subplots(1, columns)`, with room for labels and titles. `width` is a panel's.

    The margins are fixed, in inches, because an automatic layout draws everything twice.
    """
    left, right, bottom, top = 0.75, 0.15, 0.55, 0.35
    total = width * columns
    margins = {
        "left": left / total,
        "right": 1 - right / total,
        "bottom": bottom / height,
        "top": 1 - top / height,
        "wspace": (left + right) / (width - left - right),
    }
    return plt.subplots(1, columns, figsize=(total, height), gridspec_kw=margins)


def rounded(values: ArrayLike) -> NDArray[np.float64]:
    """A student's numbers, without the digits that no picture shows.

    Right answers differ in those. Without them they give one figure, which a grader draws once.
    """
    return np.asarray(np.round(np.asarray(values, dtype=float), 4) + 0.0)  # No negative zero.


def pr_curve(
    ax: Axes, labels: ArrayLike, scores: ArrayLike, label: str | None = None, **style: Any
) -> Line2D:
    """Draw precision against recall, over the level that guessing reaches: the prevalence.

    `labels` holds 1 for each positive case and 0 for each negative one.
    """
    hits, alarms = flagged(labels, scores)
    if not ax.lines:
        unit_square(ax, "Precision-recall curve", "Recall", "Precision")
        level = hits[-1] / (hits[-1] + alarms[-1])
        ax.plot([0, 1], [level, level], label="Random guessing", **BASELINE)
    heights = hits / (hits + alarms)
    # Steps, because a straight line between two points of this curve cannot be reached.
    style = {"drawstyle": "steps-pre", **style}
    (line,) = ax.plot(np.r_[0, hits / hits[-1]], np.r_[heights[0], heights], label=label, **style)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 0.06))
    return line


def roc_curve(
    ax: Axes, labels: ArrayLike, scores: ArrayLike, label: str | None = None, **style: Any
) -> Line2D:
    """Draw recall against the false positive rate, over the diagonal that guessing follows."""
    hits, alarms = flagged(labels, scores)
    if not ax.lines:
        unit_square(ax, "ROC curve", "False positive rate", "Recall (true positive rate)")
        ax.plot([0, 1], [0, 1], label="Random guessing", **BASELINE)
    across, up = np.r_[0, alarms / alarms[-1]], np.r_[0, hits / hits[-1]]
    (line,) = ax.plot(across, up, label=label, **style)
    ax.legend(loc="lower right")
    return line


def flagged(labels: ArrayLike, scores: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many positives and negatives have each score or more, from the highest score down."""
    classes, values = np.asarray(labels), np.asarray(scores, dtype=float)
    if classes.ndim != 1 or classes.shape != values.shape or np.isnan(values).any():
        raise SkewlabError("A curve needs one label and one score, not NaN, for each case.")
    if np.unique(classes).tolist() != [0, 1]:
        raise SkewlabError("A curve needs the labels 0 and 1, each at least once, and no others.")
    _, rank = np.unique(-values, return_inverse=True)
    hits, alarms = (
        np.bincount(rank[classes == kind], minlength=rank.max() + 1).cumsum() for kind in (1, 0)
    )
    return hits, alarms


def unit_square(ax: Axes, title: str, xlabel: str, ylabel: str) -> None:
    """Label a plot of one share against another, with few ticks that follow any zoom."""
    limits = (-0.03, 1.03)
    ax.set(title=title, xlim=limits, ylim=limits, xlabel=xlabel, ylabel=ylabel)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
