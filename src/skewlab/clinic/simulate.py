"""The generator of the simulated appointments.

`python -m skewlab.clinic.simulate FOLDER` writes the two files that ship beside this module. The
model and the counts are chosen to resemble the lesson *Class Imbalance and Prevalence* (West Point
MA376). No row describes a real patient.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 376
"""Not the course's seed: every course studies the same appointments."""

INTERCEPT, SLOPE = -7.87, 0.184
LONGEST_LEAD = 87
POOL = 10_000

KEPT = {"train": 1363, "test": 584}
MISSED = {"train": 1437, "test": 616}
MISSED_WHEN_RARE = {"train": 151, "test": 65}


def simulate(seed: int = SEED) -> dict[str, pd.DataFrame]:
    """The `balanced` appointments, and the `rare` ones: the same with most no-shows left out."""
    # NumPy keeps RandomState's numbers the same in every release; default_rng's may change.
    random = np.random.RandomState(seed)
    days = np.rint(LONGEST_LEAD * random.beta(2.5, 2.5, POOL)).astype(int)
    missed = random.logistic(size=POOL) < INTERCEPT + SLOPE * days
    pool = pd.DataFrame({"lead_days": days, "no_show": missed.astype(int)})

    kept, no_shows = _split(pool[~missed], KEPT), _split(pool[missed], MISSED)
    few = no_shows.groupby("set").cumcount() < no_shows["set"].map(MISSED_WHEN_RARE)
    return {
        "balanced": pd.concat([kept, no_shows]).sort_index(ignore_index=True),
        "rare": pd.concat([kept, no_shows[few]]).sort_index(ignore_index=True),
    }


def _split(rows: pd.DataFrame, sizes: dict[str, int]) -> pd.DataFrame:
    """The pool's rows are independent draws, so its first few are a random sample."""
    sets = np.repeat(list(sizes), list(sizes.values()))
    return rows.head(len(sets)).assign(set=sets)


def write(folder: Path) -> None:
    for name, rows in simulate().items():
        rows.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit("Name one folder that exists: python -m skewlab.clinic.simulate FOLDER")
    write(Path(sys.argv[1]))
