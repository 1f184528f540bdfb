"""The clinic of lab 2: its simulated appointments, its plots and its explorer.

Nothing here computes a metric, a cutoff or a precision: the plots show what the student computed.
"""

from skewlab.clinic.charts import (
    plot_curves,
    plot_fits,
    plot_intervals,
    plot_rules,
    plot_shares,
    plot_tuning,
)
from skewlab.clinic.data import draw, load, probability, split
from skewlab.clinic.explorer import explore_precision
from skewlab.waiting import needs

__all__ = [
    "draw",
    "explore_precision",
    "load",
    "needs",
    "plot_curves",
    "plot_fits",
    "plot_intervals",
    "plot_rules",
    "plot_shares",
    "plot_tuning",
    "probability",
    "split",
]
