"""The plain values that pass between the stages of grading.

lab -> Lab    intake -> Submission    sandbox -> Run    grading -> Graded    gradebook -> Result
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from skewlab.exercises import Role as Role
from skewlab.releases import CELL_SECONDS, NOTEBOOK_SECONDS

STATE = ".skewgrade"
"""The folder of our own files in a course."""
MB = 2**20
Json = Any
Place = tuple[str, str]
"""Where a cell is in a lab: its notebook's name and its grade id."""
Output = dict[str, Any]
"""A cell's output, in the notebook format."""


@dataclass(frozen=True)
class Limits:
    """What one submission may use. Set each as `c.Limits.<name>` in nbgrader_config.py."""

    cell_seconds: float = CELL_SECONDS
    notebook_seconds: float = NOTEBOOK_SECONDS
    memory_mb: int = 2048
    processes: int = 32
    cell_output_mb: float = 2
    notebook_output_mb: float = 10
    disk_mb: int = 256
    file_mb: int = 64
    """The largest file that may be handed in, or written by a student's code."""
    files: int = 2000
    cells: int = 2000
    nesting: int = 32
    """The depth of folders, and of lists and dictionaries in an answer."""


@dataclass(frozen=True)
class Settings:
    """What a lab and its references share."""

    seed: int = 1
    folds: int = 10
    dataset: int | str = 310
    """An id on OpenML, or the name of a file in the lab's folder."""

    def __str__(self) -> str:
        return f"seed {self.seed}, {self.folds} folds and data set {self.dataset}"


# The master copy

SETTINGS_TAG = "course-settings"
OURS = "skewgrade"
"""The metadata key of a notebook that we graded, and of its parts that are for markers only."""


@dataclass(frozen=True)
class MasterCell:
    id: str
    cell_type: str
    role: Role
    source: str
    """The text as released: without solution, hidden tests or mark scheme."""
    solution: str
    """The text as `source/` has it, with solution, hidden tests and mark scheme."""
    metadata: Mapping[str, Json]
    """The metadata as released."""
    grade_id: str | None = None
    points: float = 0
    mark_scheme: str = ""
    probes: tuple[str, ...] = ()
    """The first argument of each hidden `check`. Empty for a test of plain asserts."""
    attachments: Mapping[str, Json] = field(default_factory=dict)

    @property
    def is_graded(self) -> bool:
        return self.role.is_graded

    @property
    def is_students(self) -> bool:
        return self.role.is_students

    @property
    def is_challenge(self) -> bool:
        return bool(self.probes) and "challenge(" in self.solution

    @property
    def holds_settings(self) -> bool:
        return SETTINGS_TAG in self.metadata.get("tags", ())


@dataclass(frozen=True)
class Master:
    """One notebook of a lab. Ours have one each; other people's may have several."""

    name: str
    """The file's name without `.ipynb`."""
    cells: tuple[MasterCell, ...]
    metadata: Mapping[str, Json]


@dataclass(frozen=True)
class Secret:
    """A solution, hidden test, model answer or mark scheme, as it is searched for."""

    name: str
    role: Role | None
    """The role of its cell if the secret is code, and None if it is prose."""
    pieces: tuple[bytes, ...]
    """Its lines or sentences, flattened by `lab.searchable_text`."""
    telling: tuple[bytes, ...]
    """The pieces that neither the lesson nor an honest file would hold."""


@dataclass(frozen=True)
class Lab:
    name: str
    notebooks: tuple[Master, ...]
    files: Mapping[str, bytes]
    """What is released beside the notebooks, by relative path."""
    settings: Settings
    digest: str
    """Changes whenever anything above does."""
    secrets: tuple[Secret, ...]
    leaks: tuple[str, ...]
    """How its released notebooks would give a secret away. Nothing is published while any does."""
    left_out: Mapping[str, str]
    """Why each other file in its folder is not released, by relative path."""
    hidden_files: Mapping[str, bytes]
    """The files that only hidden tests use, and that are there only when those run."""
    data_folders: Mapping[str, str]
    """The folders outside it that its code may read, each with a digest of what is in it."""
    students_files: tuple[str, ...]
    """The files that students are meant to edit, as nbgrader's setting names them."""
    limits: Limits
    """The course's, which its release records for Validate. They are no part of `digest`."""

    @cached_property
    def cells(self) -> dict[Place, MasterCell]:
        """The cells that have a grade id, in the lab's order."""
        return {(m.name, c.grade_id): c for m in self.notebooks for c in m.cells if c.grade_id}

    @cached_property
    def questions(self) -> dict[Place, MasterCell]:
        """The cells that a person marks: written answers and tasks."""
        return {p: c for p, c in self.cells.items() if c.is_graded and c.role is not Role.TEST}

    @property
    def points(self) -> float:
        return sum(cell.points for cell in self.cells.values() if cell.is_graded)

    def master(self, name: str) -> Master:
        return next(each for each in self.notebooks if each.name == name)

    def having(self, role: Role) -> dict[Place, MasterCell]:
        """The cells that have a grade id and this role."""
        return {place: cell for place, cell in self.cells.items() if cell.role is role}


# Intake


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "repaired"
    REVIEW = "review"
    UNREADABLE = "unreadable"
    MISSING = "missing"

    def or_worse(self, other: Status) -> Status:
        """Whichever of the two calls for more attention."""
        return max(self, other, key=list(Status).index)

    @property
    def has_score(self) -> bool:
        return self not in (Status.UNREADABLE, Status.MISSING)


@dataclass(frozen=True)
class WorkCell:
    id: str
    """Unique in its notebook, and the same whenever the same file is read."""
    cell_type: str
    source: str
    """The student's text in an answer or a cell of their own, else `master.source`."""
    master: MasterCell | None
    """The master's cell that it stands for. None for a cell that the student added."""
    attachments: Mapping[str, Json] = field(default_factory=dict)
    edited: str = ""
    """The student's version of a given code cell that is not locked, if it differs."""
    ran: bool | None = None
    """Whether it ran without an error for the student. None if their notebook does not show."""

    @property
    def is_untouched(self) -> bool:
        """Whether this cell is empty or still says what the release said."""
        return self.master is not None and self.source.strip() in ("", self.master.source.strip())


@dataclass(frozen=True)
class Origin:
    """What a notebook shows of the release that it came from. A student could forge any of it."""

    recorded: Mapping[str, Json] = field(default_factory=dict)
    """The release's own list of its cells: a `cell_digest` by id. Plain nbgrader makes none."""
    digests: frozenset[str] = frozenset()
    """The digests in that list, or else those of the cells as they were handed in."""
    names: frozenset[str] = frozenset()
    """The ids and grade ids of the cells that were handed in."""
    settings: str = ""
    """The text of its cell of settings."""
    settings_as_released: bool = False


@dataclass(frozen=True)
class Work:
    """A student's notebook rebuilt on the master: each master cell once, in the master's order."""

    master: Master
    cells: tuple[WorkCell, ...]
    origin: Origin = field(default=Origin(), compare=False)
    lacked: frozenset[str] = frozenset()
    """The ids of the questions that the student's release did not have, and of their tests."""

    @classmethod
    def of(cls, master: Master, *, solved: bool = False) -> Work:
        """The untouched release, or the work of a student who wrote the model answers."""
        cells = (
            WorkCell(c.id, c.cell_type, text, c, c.attachments)
            for c in master.cells
            for text in [c.solution if solved and c.is_students else c.source]
        )
        return cls(master, tuple(cells))

    def as_notebook(self) -> Json:
        """Its cells without outputs, in the notebook format."""
        cells: list[Json] = [
            {"id": cell.id, "cell_type": cell.cell_type, "source": cell.source}
            | {"metadata": cell.master.metadata if cell.master else {}}
            | ({"outputs": [], "execution_count": None} if cell.cell_type == "code" else {})
            | ({"attachments": cell.attachments} if cell.attachments else {})
            for cell in self.cells
        ]
        metadata = self.master.metadata
        return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}


@dataclass(frozen=True)
class Submission:
    student: str
    status: Status
    notes: tuple[str, ...] = ()
    notebooks: tuple[Work, ...] = ()
    """One for each notebook of the lab, or none when the status has no score."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The student's other files, by relative path."""
    timestamp: datetime | None = None
    """When it was handed in: UTC without a zone, as the gradebook keeps it."""


# Sandbox


@dataclass(frozen=True)
class CellRun:
    """What one cell did. All but `stopped` comes from the student's process, and is untrusted."""

    outputs: tuple[Output, ...] = ()
    error: str = ""
    """Why it did not finish, such as `NameError: ...`. Empty when it did."""
    places: tuple[tuple[str, int], ...] = ()
    """The error's way through the notebook, as cell ids and lines, the innermost last."""
    stopped: str = ""
    """How it ended its process or met a limit, in the grader's words, to follow "it"."""
    values: tuple[Json, ...] = ()
    """For a test, its probes' values, or its last expression's value if it has no probes."""
    rebound: tuple[str, ...] = ()
    """The lab's names that a student's cell gave another meaning."""
    altered: tuple[str, ...] = ()
    """The names of the lab's objects whose contents a student's cell changed."""
    missing: str = ""
    """The name or key that its error says is absent. For a test, it may be a hidden one."""


Run = Mapping[str, CellRun]
"""What each cell of a notebook did, by cell id. A cell that never ran is absent."""


# Grading


@dataclass(frozen=True)
class Mark:
    score: float | None
    """The points earned. None where a person must mark."""
    hints: tuple[str, ...] = ()
    """What the student is told, as plain text. Never holds a reference value."""
    mistakes: tuple[str, ...] = ()
    """The declared mistakes that were made, each named by its hint."""
    unexplained: tuple[str, ...] = ()
    """Short spellings of wrong values that match no declared mistake."""
    errors: tuple[str, ...] = ()
    """The kinds of error that the answer or its test met, each with any name that it missed."""


NOT_ASKED = Mark(None, ("This was added to the lab after you got it.",))


@dataclass(frozen=True)
class GradedWork:
    work: Work
    outputs: Mapping[str, tuple[Output, ...]]
    """Each cell's outputs, by id. They hold nothing of a hidden test, but are not safe HTML."""
    marks: Mapping[str, Mark]
    """The mark of each graded cell, by grade id."""
    status: Status = Status.GRADED
    notes: tuple[str, ...] = ()
    errors: Mapping[str, str] = field(default_factory=dict)
    """Each failed cell's error, by id. For the lab's author alone: one may quote a hidden test."""
    answers: Mapping[str, tuple[Json, ...]] = field(default_factory=dict)
    """The values that each test which lost marks was given, by id."""
    saved: Mapping[str, bytes] = field(default_factory=dict)
    """The files that it wrote, if the lab has a later notebook that may read them."""

    def doubted(self, doubts: Sequence[str]) -> GradedWork:
        """The same, but under review if there is any doubt."""
        notes = (*self.notes, *dict.fromkeys(doubts))
        return replace(self, status=Status.REVIEW if doubts else self.status, notes=notes)


@dataclass(frozen=True)
class Graded:
    student: str
    status: Status
    notes: tuple[str, ...]
    notebooks: tuple[GradedWork, ...]
    timestamp: datetime | None
    stamp: str
    """A digest of all that went into these marks. Equal stamps mean equal marks."""


# Gradebook


@dataclass(frozen=True)
class RecordedMark:
    notebook: str
    grade_id: str
    role: Role
    points: float
    automatic: Mark
    manual: float | None = None
    extra_credit: float = 0
    reasons: tuple[tuple[str, float], ...] = ()
    """The wording and points of each rubric item that a person gave it."""

    @property
    def score(self) -> float | None:
        """The mark that counts, with any extra credit. None until somebody marks it."""
        given = self.automatic.score if self.manual is None else self.manual
        return None if given is None else given + self.extra_credit


@dataclass(frozen=True)
class Student:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""


@dataclass(frozen=True)
class Result:
    """One student's marks and status on one lab, as the gradebook has it."""

    student: Student
    status: Status
    notes: tuple[str, ...]
    max_score: float
    marks: tuple[RecordedMark, ...]
    """One for each graded cell, in the lab's order, whatever the status."""
    comments: Mapping[Place, str] = field(default_factory=dict)
    """People's comments, by notebook and grade id of the answer."""
    timestamp: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0
    stamp: str = ""
    held: str = ""
    """Why the mark is not final, and the next step. Empty when it is: see `gradebook.finality`."""
    is_current: bool = True
    """Whether the automatic marks are of the newest work, under today's lab and settings."""
    whole_mark: float | None = None
    """What a person gave work that could not be graded. It stands for all of `marks`."""
    students_notes: tuple[str, ...] = ()
    """The notes that are meant for the student too: what was repaired, or could not be read."""
    is_blank: bool = False
    """Whether a notebook was handed in with no answer filled in."""
    local_time: datetime | None = None
    """`timestamp`, in the zone that the due date was given in."""

    @property
    def unmarked(self) -> list[RecordedMark]:
        """The cells that wait for a person."""
        is_by_cell = self.status.has_score and self.whole_mark is None
        return [mark for mark in self.marks if mark.score is None and is_by_cell]

    @property
    def score(self) -> float | None:
        """The marks so far, less any late penalty. None when there is no work to score."""
        scores = [mark.score for mark in self.marks if mark.score is not None]
        scores = scores if self.whole_mark is None else [self.whole_mark]
        if not self.status.has_score or not (scores or self.is_current):
            return None
        return sum(scores) - self.penalty
