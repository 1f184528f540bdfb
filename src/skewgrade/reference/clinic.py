"""The references of lab 2, computed from a fresh copy of the simulated appointments."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.stats.proportion import proportion_confint

from skewgrade.reference.environment import settings
from skewgrade.reference.metrics import Counts
from skewlab.clinic.data import draw, load, probability, split

FOLDS = 5
"""The lesson's own number, not the course's: students write this loop, and count its folds."""

FIT_RTOL = 2e-3
"""Solvers stop at slightly different places. This leaves room for scikit-learn's."""

PROBABILITY_ATOL = 2e-3


def rows(name: str, part: str = "all") -> pd.DataFrame:
    """The `train`, `test` or `all` rows of the `balanced` or `rare` appointments."""
    everything = load(name)
    train, test = split(everything)
    return {"all": everything, "train": train, "test": test}[part]


def drawn() -> pd.DataFrame:
    """The rare training rows, with the folds and tickets of the course's seed."""
    return draw(rows("rare", "train"), FOLDS, settings().seed)


def fit(data: pd.DataFrame, weight: float = 1) -> pd.Series:
    """The logistic regression's coefficients, with each no-show counted `weight` times.

    A Series, so that `check` marks it whole: a wrong fit often has nearly the right slope.
    """
    design = pd.DataFrame({"intercept": 1, "slope": data["lead_days"]})
    weights = np.where(data["no_show"] == 1, weight, 1)
    return GLM(data["no_show"], design, Binomial(), freq_weights=weights).fit().params


def odds_factor(coef: pd.Series, days: int) -> float:
    return math.exp(days * coef["slope"])


def counts(coef: pd.Series, data: pd.DataFrame, threshold: float = 0.5) -> Counts:
    return Counts.at(data["no_show"], probability(coef, data), threshold)


def from_day(day: int) -> Counts:
    """Among all the rare rows, what comes of flagging each lead time of `day` or more."""
    data = rows("rare")
    return Counts.at(data["no_show"], data["lead_days"], day)


def four_counts(matrix: Counts) -> dict[str, float]:
    return {"TP": matrix.tp, "FP": matrix.fp, "FN": matrix.fn, "TN": matrix.tn}


def five_metrics(matrix: Counts) -> dict[str, float]:
    return {
        "accuracy": matrix.accuracy,
        "sensitivity": matrix.sensitivity,
        "specificity": matrix.specificity,
        "precision": matrix.precision,
        "F1": matrix.f1,
    }


def cutoff(intercept: float, slope: float, threshold: float) -> float:
    return (math.log(threshold / (1 - threshold)) - intercept) / slope


def held_out(trains_on: Callable[[pd.Series, int], pd.Series] = pd.Series.ne) -> pd.Series:
    """Each drawn row's probability, from a model of the rows that `trains_on(folds, its fold)`."""
    data = drawn()
    parts = [
        probability(fit(data[trains_on(data["fold"], fold)]), part)
        for fold, part in data.groupby("fold")
    ]
    return pd.concat(parts).sort_index()


def undersampled(lowest: bool = True) -> pd.DataFrame:
    """Every no-show, and as many of the kept appointments: those with the lowest tickets."""
    data = drawn()
    queue = data.sort_values("ticket", ascending=lowest)
    return queue.groupby("no_show").head(data["no_show"].sum())


def intervals(
    matrices: dict[str, Counts], method: str = "wilson", of_all_rows: bool = False
) -> dict[str, dict[str, float]]:
    """Intervals by column and rule. `of_all_rows` is the mistake of counting every row a trial."""
    table: dict[str, dict[str, float]] = {}
    for rule, matrix in matrices.items():
        for metric, errors in (("sensitivity", matrix.fn), ("precision", matrix.fp)):
            share = getattr(matrix, metric)
            trials = matrix.total if of_all_rows else matrix.tp + errors
            low, high = proportion_confint(share * trials, trials, method=method)
            for suffix, value in (("", share), ("_low", low), ("_high", high)):
                table.setdefault(metric + suffix, {})[rule] = value
    return table
