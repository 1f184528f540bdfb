"""Moodle's grading worksheet: what it says of each hand-in, and filling it in.

Its columns are written by mod/assign/gradingtable.php, in the words of
mod/assign/lang/en/assign.php, and read by mod/assign/feedback/offline/importgradeslib.php.
"""

import csv
import html
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skewgrade.core import tables
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_atomically
from skewgrade.core.model import STATE, Lab, Result
from skewgrade.core.tables import Row
from skewgrade.core.untrusted_folder import DRAFT
from skewgrade.intake.collect.ledger import Ledger
from skewgrade.intake.collect.owners import MOODLE
from skewgrade.lms import download_names, grade_files
from skewgrade.lms.marks_table import Field, scaled
from skewgrade.lms.student_table import ClassList, StudentTable
from skewgrade.pages.templates import number

MODIFIED = "Last modified (submission)"
_GRADE, _MOST, _COMMENT = "grade", "maximum grade", "Feedback comments"
_LOAD = "download the submissions again, and collect them with --times WORKSHEET."
_OUR_COMMENT = re.compile(
    r"Mark for [^:]*: [\d.]+ of [^:]{,70}The details are in the feedback file\.\s*"
)


@dataclass(frozen=True)
class Standing:
    """A cell of the column Status, such as `Submitted for grading - 2 hours late - Graded`."""

    text: str
    has_work: bool
    """False for `No submission`, and for `Reopened`, whose time is that of the reopening."""
    is_draft: bool
    is_late: bool
    until: str
    """The end of an extension that was granted in Moodle."""

    @classmethod
    def of(cls, table: StudentTable, row: Row) -> Standing:
        text = row[table.at("Status")] or row[table.at("Submission status")]
        first, *rest = re.split(r"\s[-\N{EN DASH}]\s", text)
        untils = (part.partition("Extension granted until: ")[2] for part in rest)
        return cls(
            text,
            not first.casefold().startswith(("no submission", "reopened")),
            bool(re.search(r"draft|(not |un)submitted", first.casefold())),
            any(part.endswith(" late") for part in rest),
            next(filter(None, untils), ""),
        )


def is_one(table: StudentTable) -> bool:
    return table.layout.system == "Moodle" and "lms_user_id" in table.layout.columns


def participants(table: StudentTable) -> dict[str, str]:
    """Each student's number in this assignment, from `Participant 731`."""
    at = table.layout.columns["lms_user_id"]
    return {student.id: row[at].rpartition(" ")[2] for row, student in table.rows}


def require_for(table: StudentTable, lab: str, ledger: Ledger) -> None:
    """Refuse a worksheet that numbers students otherwise than the download did."""
    if not is_one(table):
        raise SkewgradeError(
            f"{table.path} is not a grading worksheet: it has no column Identifier. Download "
            "one from the assignment's submissions in Moodle, in English."
        )
    numbers, collected = participants(table), download_names.numbers(ledger, MOODLE)
    if len(numbers) < len(table.rows):
        ids = [student.id for _, student in table.rows]
        twice = next(student for student in ids if ids.count(student) > 1)
        raise SkewgradeError(f"{table.path} has two rows that could be {twice}'s. Remove one.")
    if odd := [s for s, number in numbers.items() if collected.get(s, number) != number]:
        raise SkewgradeError(
            f"{table.path} has {odd[0]} as participant {numbers[odd[0]]}, but the download of "
            f"{lab} had {collected[odd[0]]}. Give the worksheet of that same assignment."
        )


def kept(course: Course, lab: str) -> Path:
    """Where a copy is of the last worksheet whose times were loaded."""
    return course.root / STATE / "collected" / f"{lab}-worksheet.csv"


def remembered(course: Course, lab: str) -> str:
    """The assignment's points in that worksheet, as typed. Empty if there is none."""
    path = kept(course, lab)
    rows = [row.cells for row in tables.read(path)[0].rows[:2]] if path.exists() else []
    return next((cells[-1] for cells in zip(*rows, strict=False) if cells[0].lower() == _MOST), "")


def keep(course: Course, lab: str, table: StudentTable) -> None:
    text = io.StringIO()
    rows = (table.layout.header, *(row for row, _ in table.rows))
    csv.writer(text).writerows(row.cells for row in rows)
    write_atomically(kept(course, lab), text.getvalue().encode(errors="replace"))


class GradingWorksheet:
    """A worksheet to fill in, checked against the lab's points and what was collected."""

    def __init__(
        self, course: Course, lab: Lab, known: ClassList, table: StudentTable, out_of: float | None
    ) -> None:
        require_for(table, lab.name, Ledger(course, lab.name))
        for heading in (_GRADE, _MOST, "Last modified (grade)"):
            if table.at(heading) is None:
                raise SkewgradeError(
                    f"{table.path} has no column {heading!r}. Give the worksheet as Moodle wrote "
                    "it, for an assignment that is graded in points."
                )
        self._table, self._rows = table, {student.id: row for row, student in table.rows}
        earlier = kept(course, lab.name)
        loaded = table if table.path == earlier else earlier.exists() and known.read(earlier)
        self._timed = {s.id: _time(loaded, row) for row, s in loaded.rows} if loaded else {}
        self._course, self._lab = course, lab.name
        theirs = max(row[table.at(_MOST)] for row, _ in table.rows)
        self.points = grade_files.agreed_points(lab.points, theirs, out_of, "Moodle's worksheet")
        self.capped: list[str] = []
        """The students whose extra credit went over the points, which Moodle would skip."""

    def return_names(self) -> dict[str, str]:
        """How Moodle would know each student's feedback, though their work came another way."""
        numbers = participants(self._table).items()
        return {s: download_names.for_moodle("Participant", number) for s, number in numbers}

    def doubt(self, result: Result) -> str:
        """Why the student's mark cannot go into it. Empty if it can."""
        table, row = self._table, self._rows.get(result.student.id)
        if row is None:
            return "The worksheet has no row for the student: enter their mark in Moodle by hand."
        if row[table.at("Grade can be changed")].casefold() == "no":
            return "The grade is locked or overridden in Moodle: release it, and download again."
        student, time = result.student.id, _time(table, row)
        is_noted = (self._course.folder("submitted", self._lab, student) / DRAFT).exists()
        if Standing.of(table, row).is_draft and not is_noted:
            return f"The worksheet shows only a draft: {_LOAD}"
        if time and time != self._timed.get(student, time):
            return f"The worksheet shows a later hand-in than was collected: {_LOAD}"
        return ""

    def filled(self, results: Sequence[Result], comments: bool) -> list[list[Field]]:
        """The rows of these students alone, since Moodle takes an empty comment for a change."""
        header = self._table.layout.header
        rows: list[list[Field]] = [list(header.cells)]
        for result in results:
            row, mark = self._rows[result.student.id], scaled(result, result.score, self.points)
            if mark is not None and mark > self.points + 1e-9:
                self.capped.append(result.student.id)
            new: dict[int | None, Field] = {self._table.at(_GRADE): min(mark or 0, self.points)}
            if comments:
                theirs = _OUR_COMMENT.sub("", row[self._table.at(_COMMENT)])
                new[self._table.at(_COMMENT)] = f"{_comment(self._lab, result)} {theirs}".strip()
            rows.append([new.get(at, row[at]) for at in range(len(header.cells))])
        return rows


def _time(table: StudentTable, row: Row) -> str:
    return row[table.at(MODIFIED)] * Standing.of(table, row).has_work


def _comment(lab: str, result: Result) -> str:
    """Moodle keeps it as HTML (mod/assign/feedback/comments/locallib.php)."""
    late = f", after a late penalty of {number(result.penalty)}" * bool(result.penalty)
    points = f"{number(result.score or 0)} of {number(result.max_score)} points{late}"
    return f"Mark for {html.escape(lab)}: {points}. The details are in the feedback file."
