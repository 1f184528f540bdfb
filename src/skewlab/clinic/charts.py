"""The plots of lab 2. Each draws and shows one figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from skewlab import plots
from skewlab.clinic.data import Coefficients, probability

_DAYS = pd.DataFrame({"lead_days": np.linspace(0, 87, 175)})
# Rules often land on one spot, so each has a shape and a dash of its own as well as a colour.
_LOOKS = {
    "balanced": (plots.RED, "^", "-."),
    "rare": (plots.BLUE, "o", "-"),
    "plain": (plots.BLUE, "o", "-"),
    "tuned": (plots.ORANGE, "s", (0, (4, 3))),
    "weights": (plots.GREEN, "D", "-."),
    "undersampled": (plots.PURPLE, "v", ":"),
}


def line_look(name: str) -> dict[str, Any]:
    colour, _, dash = _LOOKS.get(name, (plots.SKY, "P", "-"))
    return {"color": colour, "linestyle": dash}


def point_look(name: str) -> dict[str, Any]:
    colour, marker, _ = _LOOKS.get(name, (plots.SKY, "P", "-"))
    hollow = {"markerfacecolor": "none", "markeredgewidth": 2, "markersize": 9}
    return {"color": colour, "marker": marker, "linestyle": "none", **hollow}


def plot_shares(rows: pd.DataFrame) -> None:
    """The share of no-shows for each week of lead time, over the share among all rows."""
    ax = _lead_time_axes("No-shows by lead time (simulated)", "Share of no-shows")
    _weekly_shares(ax, rows, "balanced", label="One week of lead times")
    ax.axhline(rows["no_show"].mean(), label="All appointments", **plots.BASELINE)
    ax.legend(loc="upper left")
    plt.show()


def plot_fits(**fits: tuple[pd.DataFrame, Coefficients]) -> None:
    """Each model's curve, through the weekly shares of the rows that it was fitted to."""
    ax = _lead_time_axes("Fitted curves, and the data week by week", "Probability of a no-show")
    for name, (rows, coef) in fits.items():
        _weekly_shares(ax, rows, name)
        label = f"{name} ({rows['no_show'].mean():.0%} no-shows)"
        curve = plots.rounded(probability(coef, _DAYS))
        ax.plot(_DAYS["lead_days"], curve, label=label, **line_look(name))
    ax.axhline(0.5, label="Threshold 0.5", **plots.BASELINE)
    ax.legend(loc="upper left")
    plt.show()


def plot_tuning(thresholds: Sequence[float], scores: Sequence[float], baseline: float) -> None:
    """F1 at each threshold, with the best one marked, over the F1 of flagging everyone."""
    across, up = np.asarray(thresholds), np.asarray(scores, dtype=float)
    best, up = np.nanargmax(up), plots.rounded(up)
    _, ax = plots.figure(width=6)
    ax.plot(across, up, ".-", color=plots.BLUE, label="Held-out predictions")
    ax.plot(across[best], up[best], label=f"Best: {across[best]:g}", **point_look("tuned"))
    ax.axhline(baseline, label="Flagging everyone", **plots.BASELINE)
    ax.set(title="Tuning the threshold", xlabel="Threshold", ylabel="F1", ylim=(0, 1))
    ax.legend(loc="upper left", ncols=3)
    plt.show()


def plot_rules(rules: Mapping[str, tuple[Coefficients, float]]) -> None:
    """Each rule's curve, marked where it reaches that rule's threshold."""
    ax = _lead_time_axes("Where each rule starts to flag", "Predicted probability of a no-show")
    days = _DAYS["lead_days"]
    handles = []
    for name, (coef, threshold) in rules.items():
        curve = probability(coef, _DAYS)
        crossing = plots.rounded(np.interp(threshold, curve, days, left=np.nan, right=np.nan))
        (line,) = ax.plot(days, plots.rounded(curve), **line_look(name))
        (point,) = ax.plot(crossing, threshold, zorder=3, **point_look(name))
        ax.plot([crossing, crossing], [0, threshold], color=line.get_color(), linewidth=0.8)
        handles.append((line, point))
    half = ax.axhline(0.5, **plots.BASELINE)
    ax.legend([*handles, half], [*rules, "Threshold 0.5"], loc="upper left", handlelength=4)
    plt.show()


def plot_curves(rows: pd.DataFrame, metrics: pd.DataFrame) -> None:
    """The PR and ROC curves of lead time itself, with a point for each row of `metrics`."""
    _, (pr, roc) = plots.figure(2)
    for ax, curve in ((pr, plots.pr_curve), (roc, plots.roc_curve)):
        curve(ax, rows["no_show"], rows["lead_days"], "Every cutoff", color="black", linewidth=1)
    for name, rule in metrics.iterrows():
        names = ("sensitivity", "specificity", "precision")
        sensitivity, specificity, precision = (plots.rounded(rule[each]) for each in names)
        pr.plot(sensitivity, precision, **point_look(name))
        roc.plot(1 - specificity, sensitivity, label=name, **point_look(name))
    pr.set(xlabel="Sensitivity (recall)")
    pr.legend(loc="lower left", bbox_to_anchor=(0, 0.15))
    roc.set(xlabel="1 - specificity", ylabel="Sensitivity (recall)")
    roc.legend(loc="lower right")
    plt.show()


def plot_intervals(table: pd.DataFrame, prevalence: float) -> None:
    """Each rule's sensitivity and precision, on a bar from `<metric>_low` to `<metric>_high`."""
    _, axes = plots.figure(2, height=2.8)
    axes[0].get_gridspec().update(left=0.17, wspace=0.12)  # Room for the names of the rules.
    for ax, metric in zip(axes, ("sensitivity", "precision"), strict=True):
        for place, (name, rule) in enumerate(table.iterrows()):
            look = point_look(name)
            ends = plots.rounded([rule[f"{metric}_low"], rule[f"{metric}_high"]])
            ax.plot(ends, [place, place], color=look["color"])
            ax.plot(plots.rounded(rule[metric]), place, **look)
        ax.set(title=f"{metric.capitalize()}, with 95% intervals", xlabel=metric.capitalize())
        ax.set(xlim=(0, 1.02), ylim=(len(table) - 0.5, -0.5), yticks=[])
    axes[0].set_yticks(range(len(table)), table.index)
    axes[0].set(ylabel="Rule")
    axes[1].axvline(prevalence, label="Random guessing", **plots.BASELINE)
    axes[1].legend(loc="lower right")
    plt.show()


def _lead_time_axes(title: str, ylabel: str) -> Axes:
    ax: Axes = plots.figure(width=6)[1]
    ax.set(title=title, xlabel="Lead time (days)", ylabel=ylabel, ylim=(-0.04, 1.04))
    return ax


def _weekly_shares(ax: Axes, rows: pd.DataFrame, name: str, label: str | None = None) -> None:
    weeks = rows.groupby(rows["lead_days"] // 7)[["lead_days", "no_show"]].mean()
    look = {**point_look(name), "markersize": 6, "markeredgewidth": 1.3}
    ax.plot(weeks["lead_days"], weeks["no_show"], label=label, **look)
