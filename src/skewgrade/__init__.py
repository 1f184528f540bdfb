"""What instructors run to build and grade labs. Hidden tests import `check` and `reference`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skewgrade import reference
    from skewgrade.checks.check import check

__all__ = ["check", "reference"]


def __getattr__(name: str) -> Any:
    # Loaded on demand: the process that students' code is forked from imports this package, and
    # must hold no reference; and the command line starts faster.
    if name == "check":
        return import_module("skewgrade.checks.check").check
    if name == "reference":
        return import_module("skewgrade.reference")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
