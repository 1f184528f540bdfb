"""Precision at any prevalence. The student's own function does all the arithmetic."""

from collections.abc import Callable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

from skewlab import plots
from skewlab.clinic.charts import line_look, point_look
from skewlab.notebook import interactive

Precision = Callable[[float, float, float], float]
"""From sensitivity, specificity and prevalence."""

_LOWEST, _HIGHEST = 0.5, 60.0  # In percent, as the slider shows them.
_READOUT = """<table class="skewlab-precision">
<tr><th></th><th>sensitivity</th><th>specificity</th><th>precision</th></tr>
{rows}
</table>
<style>
.skewlab-precision {{ font-variant-numeric: tabular-nums; line-height: 1.5 }}
.skewlab-precision :is(th, td) {{ padding: 0 .8em; text-align: right }}
</style>"""
_ROW = "<tr><th>{}</th><td>{:.3f}</td><td>{:.3f}</td><td><b>{:.3f}</b></td></tr>"


def explore_precision(precision_at: Precision, metrics: pd.DataFrame) -> None:
    """Plot each rule's precision against the prevalence, with a slider if anyone can move it.

    `metrics` has a row for each rule, with its `sensitivity` and `specificity`.
    """
    if interactive():
        display(build(precision_at, metrics))
    else:
        _plot(precision_at, metrics)
        plt.show()


def build(precision_at: Precision, metrics: pd.DataFrame) -> Any:
    """The slider, the table and the figure, in one box. Needs the ipympl backend."""
    import ipywidgets as widgets

    with plt.ioff():
        figure, ax = _plot(precision_at, metrics)
    rates = _rates(metrics)
    marker = ax.axvline(0, color=plots.GREY, linewidth=0.8)
    points = {name: ax.plot([], [], **point_look(name))[0] for name in rates}
    slider = widgets.FloatSlider(
        10, min=_LOWEST, max=_HIGHEST, step=0.5, readout_format=".1f", description="Prevalence (%)"
    )
    slider.style.description_width, slider.layout.width = "initial", "36em"
    readout = widgets.HTML()

    def move(_: object = None) -> None:
        rows = []
        for name, pair in rates.items():
            precision = precision_at(*pair, slider.value / 100)
            points[name].set_data([slider.value], [precision])
            rows.append(_ROW.format(escape(name), *pair, precision))
        readout.value = _READOUT.format(rows="\n".join(rows))
        marker.set_xdata([slider.value] * 2)
        figure.canvas.draw_idle()

    slider.observe(move, "value")
    move()
    return widgets.VBox([slider, readout, figure.canvas])


def _rates(metrics: pd.DataFrame) -> dict[str, tuple[float, float]]:
    return {name: (rule["sensitivity"], rule["specificity"]) for name, rule in metrics.iterrows()}


def _plot(precision_at: Precision, metrics: pd.DataFrame) -> tuple[Any, Any]:
    percents = np.geomspace(_LOWEST, _HIGHEST, 60)
    # One number at a time, which every right answer can take; and before the figure is made,
    # so that a function that fails leaves no empty one behind.
    curves = {
        name: plots.rounded([precision_at(*pair, percent / 100) for percent in percents])
        for name, pair in _rates(metrics).items()
    }
    figure, ax = plots.figure(width=6)
    for name, curve in curves.items():
        ax.plot(percents, curve, label=name, **line_look(name))
    ax.plot(percents, percents / 100, label="Random guessing", **plots.BASELINE)
    ax.set(title="The same rules at other clinics", xlabel="Prevalence (%)", ylabel="Precision")
    ax.set(xlim=(0, _HIGHEST), ylim=(0, 1.03))
    ax.legend(loc="lower right", handlelength=3)
    return figure, ax
