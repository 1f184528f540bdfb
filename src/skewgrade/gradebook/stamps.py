"""A stamp says what a student's automatic marks were made from, by content and not by time."""

from functools import cached_property
from typing import NamedTuple

from skewgrade.core.course import Course
from skewgrade.core.files import digest
from skewgrade.core.model import Lab
from skewgrade.core.text import shorten
from skewgrade.core.untrusted_folder import RECEIPTS, UNDATED, load
from skewgrade.intake.collect.ledger import Ledger

FAILED = "failed"
"""The software in the stamp of work on which skewgrade itself failed, which is tried again."""


class HandIn(NamedTuple):
    """A student's folder in submitted/, as it is now."""

    fingerprint: str
    work: str
    """A digest of the student's own files alone, if it was asked for."""
    undated: str
    """Why it may be late though it bears no time, as `collect` found. Mostly empty."""


class Stamps:
    """Makes and checks the stamps of one lab, under today's settings."""

    def __init__(self, course: Course, lab: Lab) -> None:
        self._course, self._lab = course, lab
        self._limits, self._students_files = course.limits, list(lab.students_files)
        self._common: dict[str, str] = {}

    def hand_in(self, student: str, with_work: bool = False) -> HandIn | None:
        folder = self._course.folder("submitted", self._lab.name, student)
        if not folder.is_dir():
            return None
        contents = load(folder, self._limits)
        undated = contents.files.get(UNDATED, b"")[:1000].decode(errors="replace")
        own = {name: data for name, data in contents.files.items() if name not in RECEIPTS}
        work = digest(own, contents.left_out) if with_work else ""
        return HandIn(contents.fingerprint, work, shorten(undated.strip(), 200))

    def work(self, student: str) -> str | None:
        """A digest of the student's own files, if they have handed any in."""
        return hand_in.work if (hand_in := self.hand_in(student, with_work=True)) else None

    @cached_property
    def uncollected(self) -> set[str]:
        """The students who have newer work in the exchange, by their ids in lower case."""
        return Ledger(self._course, self._lab.name).waiting()

    def of(self, hand_in: HandIn, software: str) -> str:
        """The stamp of the marks that this software gives for this work."""
        if software not in self._common:
            parts = self._lab.digest, software, self._limits, self._students_files
            self._common[software] = digest(*parts)
        return f"{software}:{digest(self._common[software], hand_in.fingerprint)}"

    def fits(self, stamp: str, hand_in: HandIn) -> bool:
        """Whether marks are of this work. Newer software makes `grade` redo them, but no more."""
        return stamp == self.of(hand_in, stamp.partition(":")[0])
