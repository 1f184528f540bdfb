"""What a process is asked to run. A job names no student, so that identical work is one job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from skewgrade.core.model import CellRun, Limits, Settings
from skewgrade.sandbox.shortcuts.shelf import Known


class Kind(StrEnum):
    CELL = "cell"
    """Run `code` as Jupyter would."""
    PROBE = "probe"
    """Run a test's visible `code`, then send back the value of each of `probes`."""
    ASSERT = "assert"
    """Run a test of plain asserts."""
    LEARN = "learn"
    """Run plain asserts on the solution, and send back what their guard must let pass."""
    RECORD = "record"
    """Run a whole test on the solution, and send back what each `check` expects."""
    FILES = "files"
    """Give the files that the notebook has saved, for the lab's next one. Nothing is run."""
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
    watched: tuple[str, ...] = ()
    """The protected names whose objects the cell can reach, and so is seen to change or not."""
    undo_at: int | None = None
    """In a retry, the step by which the names that it rebound are the lab's again."""
    undone_at_once: tuple[str, ...] = ()
    """The names that cannot wait for that, as the cell's own test needs them."""
    lent: tuple[str, ...] = ()
    """In a retry, the lab's objects of which the cell gets only a copy."""
    asked: tuple[str, ...] = ()
    """The names that students are asked to define: those in a plain test, or the built-ins."""
    exempt: tuple[str, ...] = ()
    """For plain asserts, what the guard was seen to get wrong on the solution."""


@dataclass(frozen=True)
class Job:
    steps: tuple[Step, ...]
    files: Mapping[str, bytes]
    settings: Settings
    limits: Limits
    seed: str = "students"
    """The seed for generators that the code leaves unseeded. The references have another."""
    data_folders: Mapping[str, str] = field(default_factory=dict)
    """The folders outside the lab that it may read, each with a digest of what is in it."""
    is_long: bool = False
    """Whether it computes enough to repay every core, and Java's best compiler."""
    known: Known | None = None
    """The results that it may be served. They save time, and change no outcome."""


Outcome = tuple[CellRun, ...]
"""One for each step, or fewer if time ran out. `places` name steps by their position."""
