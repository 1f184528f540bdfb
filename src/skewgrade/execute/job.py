"""What a process is asked to run. A job names no student, so that identical work is one job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from skewgrade.model import CellRun, Limits, Settings


class Kind(StrEnum):
    CELL = "cell"
    """Run `code` as Jupyter would."""
    REHEARSE = "rehearse"
    """Run a given cell, and send back its cross-validations for `replay`."""
    PROBE = "probe"
    """Run a test's visible `code`, then send back the value of each of `probes`."""
    ASSERT = "assert"
    """Run a test of plain asserts."""
    RECORD = "record"
    """Run a whole test on the solution, and send back what each `check` expects."""
    LIBRARIES = "libraries"
    """Send back the modules that the notebook has imported, to load them once for the class."""


@dataclass(frozen=True)
class Step:
    kind: Kind
    code: str
    probes: tuple[str, ...] = ()
    hidden: bool = False
    """Whether `code` holds a hidden test, so that nothing it prints may be shown."""
    protected: tuple[str, ...] | None = None
    """For a student's cell, the lab's names that it has no call to rebind."""
    asked: tuple[str, ...] = ()
    """For plain asserts, the names in the test that students are asked to define."""
    rehearsed: Mapping[str, str] = field(default_factory=dict)
    """For a given cell, what its rehearsal sent back. It saves time, and changes no result."""


@dataclass(frozen=True)
class Job:
    steps: tuple[Step, ...]
    files: Mapping[str, bytes]
    settings: Settings
    limits: Limits
    guarded: bool = False
    """Whether protected names get their meaning back after each of the student's cells."""


Outcome = tuple[CellRun, ...]
"""One for each step, or fewer if time ran out. `places` name steps by their position."""
