"""Making the same code draw the same random numbers, though it sets no seed."""

import os
import random
from typing import Any

import numpy.random


def fix(seed: str) -> None:
    """Generators that would ask the system for a seed get the next one of a fixed series."""
    series, real_seed = random.Random(seed), random.Random.seed

    def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(generator, series.getrandbits(128) if a is None else a, version)

    # NumPy, `secrets` and `uuid` go through these two.
    os.urandom = vars(random)["_urandom"] = series.randbytes
    random.Random.seed = seeded  # type: ignore[method-assign, assignment]
    random.seed = vars(random)["_inst"].seed
    random.seed()
    numpy.random.seed(series.getrandbits(32))

    def branch() -> None:
        series.seed(series.getrandbits(128))
        random.seed()

    # Each forked worker gets a series of its own.
    os.register_at_fork(before=series.random, after_in_child=branch)
