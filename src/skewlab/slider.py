"""A slider that moves the threshold, the confusion matrix and a point on both curves."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from numpy.typing import ArrayLike

from skewlab import plots
from skewlab.notebook import interactive

_READOUT = """<table class="skewlab-matrix">
<tr><th></th><th>not flagged</th><th>flagged</th></tr>
<tr><th>negative</th><td>TN = {tn:,}</td><td>FP = {fp:,}</td></tr>
<tr><th>positive</th><td>FN = {fn:,}</td><td>TP = {tp:,}</td></tr>
</table>
<style>
.skewlab-matrix {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
.skewlab-matrix :is(th, td) {{ width: 7.5em; padding: 0 .8em; text-align: right }}
.skewlab-matrix td {{ border: 1px solid #bbb }}
</style>"""


def threshold_slider(labels: ArrayLike, scores: ArrayLike, start: float = 0.5) -> None:
    """Show the slider. A case is flagged when its score is at or above the threshold."""
    if interactive():
        display(build(labels, scores, start))
    else:  # Nobody is there to move it, and the curves were drawn already.
        print("The threshold slider appears here when you run the notebook in JupyterLab.")


def build(labels: ArrayLike, scores: ArrayLike, start: float = 0.5) -> Any:
    """The slider, the matrix and the figure, in one box. Needs the ipympl backend."""
    import ipywidgets as widgets

    with plt.ioff():
        figure, axes = plots.figure(2, width=4.2, height=3.5)
    curves = plots.pr_curve(axes[0], labels, scores), plots.roc_curve(axes[1], labels, scores)
    # Point k of a curve is the rule that flags the k highest distinct scores.
    cuts = np.unique(np.asarray(scores, dtype=float))[::-1]
    hits, alarms = (np.r_[0, counts] for counts in plots.flagged(labels, scores))
    dots = [
        ax.plot([], [], "o", color=plots.ORANGE, markersize=10, markeredgecolor="black")[0]
        for ax in axes
    ]
    slider = widgets.FloatSlider(
        start, min=0, max=1, step=0.01, description="Threshold", layout={"width": "24em"}
    )
    readout = widgets.HTML()
    shown = -1

    def move(_: object = None) -> None:
        nonlocal shown
        # The browser's 0.3 may be 0.30000000000000004, which would miss a score of 0.3.
        k = int(np.count_nonzero(cuts >= round(slider.value, 2)))
        if k == shown:  # Redrawing is the slow part, and most steps pass no score.
            return
        shown = k
        tp, fp = hits[k], alarms[k]
        readout.value = _READOUT.format(tp=tp, fp=fp, fn=hits[-1] - tp, tn=alarms[-1] - fp)
        for dot, curve in zip(dots, curves, strict=True):
            dot.set_data(np.asarray(curve.get_xydata())[k : k + 1].T)
        dots[0].set_visible(k > 0)  # With nothing flagged there is no precision to show.
        figure.canvas.draw_idle()

    slider.observe(move, "value")
    move()
    top = widgets.HBox([slider, readout], layout={"align_items": "center", "flex_flow": "wrap"})
    return widgets.VBox([top, figure.canvas])
