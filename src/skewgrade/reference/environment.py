"""The lab's seed, folds and data set, which the run of its solution gets from the environment."""

import os
from dataclasses import asdict

from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Settings


def settings() -> Settings:
    numbers = {}
    for name, default in asdict(Settings()).items():
        variable = f"SKEWLAB_{name.upper()}"
        text = os.environ.get(variable, str(default))
        if not text.isdecimal():
            raise SkewgradeError(f"{variable} is {text!r}. Set it to a whole number, or unset it.")
        numbers[name] = int(text)
    return Settings(**numbers)
