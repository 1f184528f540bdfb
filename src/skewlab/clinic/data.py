"""The simulated appointments, the lab's random draws, and a model's predictions."""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.special import expit

from skewlab.errors import SkewlabError

NAMES = ("balanced", "rare")
Coefficients = Mapping[str, float]
"""A fitted model: its `intercept` and its `slope`."""


def load(name: str) -> pd.DataFrame:
    """The simulated `balanced` or `rare` appointments: `lead_days`, `no_show` and `set`."""
    if name not in NAMES:
        raise SkewlabError(f"There are no appointments called {name!r}. Use 'balanced' or 'rare'.")
    with (files("skewlab.clinic") / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def split(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training rows and the test rows, each numbered from 0."""
    train, test = (
        rows[rows["set"] == name].drop(columns="set").reset_index(drop=True)
        for name in ("train", "test")
    )
    return train, test


def draw(rows: pd.DataFrame, folds: int, seed: int) -> pd.DataFrame:
    """A copy of `rows` with two random columns.

    `fold` runs from 0 to `folds - 1`, and deals each class evenly among the folds. `ticket` is a
    lottery number from 1 to the number of rows, different for each row.
    """
    # RandomState draws alike in every NumPy, and MT19937 lets it take a seed of any size.
    random = np.random.RandomState(np.random.MT19937(seed))
    shuffled = rows.iloc[random.permutation(len(rows))]
    return rows.assign(
        fold=shuffled.groupby("no_show").cumcount() % folds,
        ticket=random.permutation(len(rows)) + 1,
    )


def probability(coef: Coefficients, rows: pd.DataFrame) -> pd.Series:
    """The probability of a no-show that a model gives to each of `rows`."""
    return expit(coef["intercept"] + coef["slope"] * rows["lead_days"]).rename("probability")
