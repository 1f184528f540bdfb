"""Digests of the installed software, so that a stored result never outlives it."""

import os
import pkgutil
import site
import sys
from functools import cache
from pathlib import Path

from skewgrade.core.files import digest
from skewgrade.core.software import own_code
from skewgrade.sandbox.weka import installation


@cache
def installed() -> str:
    """Python, every package's version, and our own code and data, which a checkout may edit."""
    return digest(sys.version, sorted(packages()), _importable(), installation.files(), own_code())


def _importable() -> list[str]:
    """The name of every module, as one may be a bare file or come through PYTHONPATH."""
    added = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    found = pkgutil.iter_modules([*_libraries(), *filter(os.path.isabs, added)])
    return sorted(module.name for module in found)


def _libraries() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages()]


def packages() -> list[str]:
    """Each package as `name-version`, from the name of its folder: opening them all is slow."""
    return [
        name.rpartition(".")[0]
        for folder in _libraries()
        if Path(folder).is_dir()
        for name in os.listdir(folder)  # noqa: PTH208
        if name.endswith((".dist-info", ".egg-info"))
    ]
