"""`nbgrader export`: its own columns, with a score only where the mark is final."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from skewgrade.bridge.exchange import course_of
from skewgrade.core.course import Course
from skewgrade.core.files import write_output
from skewgrade.gradebook import Book, finality, read_book
from skewgrade.lab import master
from skewgrade.lms.marks_table import Field, as_csv

_HEADINGS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class FinalMarks(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        path, asked = Path(self.to or "grades.csv"), set(map(str, self.assignment))
        labs = [each.name for each in gradebook.assignments if each.name in asked or not asked]
        with course_of(self.parent) as course, read_book(course) as book:
            rows = [row for lab in labs for row in self._rows(course, book, lab)]
            write_output(path, as_csv([_HEADINGS, *rows]).encode(errors="replace"))
        self.log.info("Exported grades to %s", path)

    def _rows(self, course: Course, book: Book, name: str) -> Iterator[list[Field]]:
        if name not in course.labs():
            self.log.warning("%s is left out: without its source, no mark can be final.", name)
            return
        lab, asked = master.load(course, name), set(map(str, self.student))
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
