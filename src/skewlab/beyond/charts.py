"""The plots of lab 4. Any formula that an exercise asks for is passed in."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from scipy import stats

from skewlab import plots
from skewlab.beyond.data import Array
from skewlab.rebalancing import calibration_points

_MARKERS = "os^Dv"
_RARE: dict[str, Any] = {"color": plots.RED, "marker": "^", "zorder": 3}


def plot_smote_step(rare: Array, *, start: int, towards: int, new: ArrayLike) -> None:
    """Draw the rare rows, and a `new` point on the line between two of them."""
    _, ax = plots.figure(width=6)
    ax.scatter(*rare.T, s=60, label="Rare row", **_RARE)
    for row, point in enumerate(rare):
        ax.annotate(f"row {row}", point, xytext=(0, 8), textcoords="offset points", ha="center")
    ax.plot(*rare[[start, towards]].T, label="Line to the chosen neighbour", **plots.BASELINE)
    ax.scatter(*np.asarray(new), s=60, color=plots.ORANGE, zorder=3, label="Synthetic row")
    ax.set(title="One step of SMOTE", xlabel="Feature 1", ylabel="Feature 2", aspect="equal")
    ax.set(xlim=(0, rare[:, 0].max() + 1), ylim=(0, rare[:, 1].max() + 2))
    ax.legend(loc="upper left")


def plot_resampling(features: Array, labels: Array, *, smote: Array, tomek: Array) -> None:
    """Draw two features twice: with the rows that `smote` has more, and that `tomek` has fewer."""
    rare = features[labels == 1]
    added, removed = _absent(smote, features), _absent(features, tomek)
    _, (left, right) = plots.figure(2, height=4.4)
    for ax in (left, right):
        ax.scatter(*features[labels == 0].T, s=12, color=plots.SKY, label="Common")
        ax.scatter(*rare.T, s=45, label="Rare", **_RARE)
    left.scatter(*added.T, s=22, color="black", marker="+", linewidth=1, label="Synthetic")
    left.set_title(f"SMOTE adds {len(added)} rows")
    for point in removed:
        partner = rare[np.linalg.norm(rare - point, axis=1).argmin()]
        right.plot(*np.transpose([point, partner]), color="black", linewidth=1, zorder=4)
    right.scatter(*removed.T, s=12, color=plots.SKY, zorder=4)  # A partner may cover it.
    right.scatter(*removed.T, s=70, facecolor="none", edgecolor="black", zorder=4, label="Removed")
    right.set_title(f"Tomek links remove {len(removed)} rows")
    for ax in (left, right):
        ax.set(xlabel="Feature 1", ylabel="Feature 2")
        ax.set_ylim(top=features[:, 1].max() + 0.9)  # Room for the legend.
        ax.legend(loc="upper center", ncols=3, columnspacing=1, handletextpad=0.2)


def plot_ranking_and_calibration(labels: Array, probabilities: Mapping[str, Array]) -> None:
    """Draw each model's precision-recall curve, and beside it its calibration curve."""
    _, (left, right) = plots.figure(2, height=4)
    for name, p in probabilities.items():
        plots.pr_curve(left, labels, p, name, linewidth=1.3)
    _calibration(right, labels, probabilities)


def plot_calibration(labels: Array, probabilities: Mapping[str, Array]) -> None:
    """Draw each model's calibration curve."""
    _calibration(plots.figure(width=5.4, height=4.2)[1], labels, probabilities)


def plot_pairs(costs: pd.DataFrame) -> None:
    """Draw a line for each fold, which is a row, through its cost under each model."""
    _, ax = plots.figure(width=7)
    for index, (fold, row) in enumerate(costs.iterrows()):
        ax.plot(list(costs), row.to_numpy(), marker=_marker(index), label=f"Fold {fold}")
    ax.set(title="The same folds under three rules", xlabel="Model and threshold")
    ax.set(ylabel="Cost in the fold", xlim=(-0.4, costs.shape[1] - 0.6))
    ax.set_ylim(0, 1.1 * costs.to_numpy().max())
    ax.legend(loc="lower left", ncols=len(costs))


def plot_t_by_repeats(
    corrected_t: Callable[[Array, int], float], differences: Mapping[str, Array], folds: int
) -> None:
    """Draw the plain t and `corrected_t` of each series of differences, as repeats are added."""
    counts = np.arange(folds, min(map(len, differences.values())) + 1, folds)
    # Before the figure, so that an unwritten function leaves no empty one. It gets copies, since
    # it may change them.
    corrected = {
        name: [float(corrected_t(each[:count].copy(), folds)) for count in counts]
        for name, each in differences.items()
    }
    repeats, limit = counts // folds, stats.t.ppf(0.975, counts - 1)
    fig, _ = plots.figure(len(differences))
    for ax, (name, each) in zip(fig.axes, differences.items(), strict=True):
        plain = [stats.ttest_1samp(each[:count], 0).statistic for count in counts]
        ax.fill_between(repeats, -limit, limit, color="0.9", label="Could be chance")
        ax.axhline(0, **plots.BASELINE)
        ax.plot(repeats, plain, marker="o", label="Plain t")
        ax.plot(repeats, plots.rounded(corrected[name]), marker="s", label="Corrected t")
        ax.set(title=name, xlabel="Repeats of the cross-validation", ylabel="t", xticks=repeats)
        ax.legend(loc="lower left", frameon=True, framealpha=1)


def plot_splits() -> None:
    """Draw three ways to split the same 24 rows, which come from six patients in turn."""
    row = np.arange(24)
    fold = np.arange(3)[:, np.newaxis]
    # 0 is a training row, 1 a test row, and 2 a row that the fold does not use.
    splits = {
        "At random": np.random.RandomState(0).permutation(row) % 3 == fold,
        "By group": row // 4 % 3 == fold,
        "By time": np.clip(row // 6 - fold, 0, 2),
    }
    colours = {"Train": plots.SKY, "Test": plots.RED, "Not used": "0.9"}
    fig, axes = plots.figure(3, width=3, height=2.3)
    axes[0].get_gridspec().update(bottom=0.38, wspace=0.15)
    for ax, (name, roles) in zip(axes, splits.items(), strict=True):
        palette = ListedColormap(list(colours.values()))
        ax.pcolormesh(roles.astype(int), cmap=palette, vmin=0, vmax=2, edgecolor="white")
        ax.vlines(row[4::4], 0, 3, color="black", linewidth=0.8)
        ax.set_xticks(row[2::4], list("ABCDEF"))
        ax.set_yticks([0.5, 1.5, 2.5], ["1", "2", "3"])
        ax.set(title=name, xlabel="Patient, earliest first", ylim=(3, 0))
    axes[0].set_ylabel("Fold")
    patches = [Patch(color=colour, label=role) for role, colour in colours.items()]
    fig.legend(handles=patches, loc="lower center", ncols=3)


def _calibration(ax: Axes, labels: Array, probabilities: Mapping[str, Array]) -> None:
    ax.plot([0, 1], [0, 1], label="Perfect calibration", **plots.BASELINE)
    for index, (name, p) in enumerate(probabilities.items()):
        ax.plot(*calibration_points(labels, p), marker=_marker(index), markersize=5, label=name)
    ax.set(title="Calibration curve", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    ax.set(xlabel="Predicted probability", ylabel="Share that is truly malignant")
    ax.legend(loc="upper left")


def _marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def _absent(rows: Array, others: Array) -> Array:
    """The `rows` that are not among the `others`."""
    known = set(map(tuple, others))
    return rows[[tuple(row) not in known for row in rows]]
