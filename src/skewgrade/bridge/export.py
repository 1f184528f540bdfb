"""`nbgrader export`: its own columns, with a score only where the mark is final."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_private
from skewgrade.gradebook import finality, open_book
from skewgrade.lab import master
from skewgrade.lms.marks_table import Cell, as_csv

_HEADINGS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class FinalMarks(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        course, path = Course(self.parent.coursedir, self.config), Path(self.to or "grades.csv")
        asked = set(map(str, self.assignment))
        labs = [each.name for each in gradebook.assignments if each.name in asked or not asked]
        try:
            with open_book(course):  # Notices an emptied gradebook, which has no lab to ask about.
                rows = [row for lab in labs for row in self._rows(course, lab)]
            write_private(path, as_csv([_HEADINGS, *rows]).encode(errors="replace"))
        except SkewgradeError as error:
            self.parent.fail("%s", error)
        self.log.info("Exported grades to %s", path)

    def _rows(self, course: Course, name: str) -> Iterator[list[Cell]]:
        if name not in course.labs():
            self.log.warning("%s is left out: without its source, no mark can be final.", name)
            return
        lab, asked = master.load(course, name), set(map(str, self.student))
        with open_book(course) as book:
            due = book.due(name)
            results = [each for each in book.results(lab) if each.student.id in asked or not asked]
        for line in finality.describe(results):
            self.log.warning("No score in %s. %s", name, line)
        for result in results:
            student, score = result.student, None if result.held else result.score
            marks = [None] * 3 if score is None else [score + result.penalty, result.penalty, score]
            yield [
                *(name, str(due or ""), str(result.timestamp or "")),
                *(student.id, student.last_name, student.first_name, student.email),
                *(*marks, result.max_score),
            ]
