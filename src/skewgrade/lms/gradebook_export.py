"""The gradebook as Canvas or Moodle exports it: a lab's column and points, and who has a row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import read_cache, write_cache
from skewgrade.core.model import STATE, Result
from skewgrade.lms.roster.columns import ASSIGNMENT, assignments
from skewgrade.lms.student_table import StudentTable, names_lab

_RECORD = "canvas-points.json"


def remember(course: Course, points: Mapping[str, str]) -> None:
    """Keep the points that a class list from Canvas showed, to check later exports against."""
    write_cache(course.state / _RECORD, points)


def remembered(course: Course, lab: str, named: str | None) -> str:
    """The lab's points in the last class list from Canvas. Empty unless it showed them."""
    points = read_cache(course.root / STATE / _RECORD) or {}
    found = _fitting(points, lab, course.labs(), named)
    return str(points[found[0]]) if len(found) == 1 else ""


def column(
    table: StudentTable, lab: str, labs: Sequence[str], named: str | None
) -> tuple[str, str]:
    """The heading of the lab's column, and its points as typed."""
    points = assignments(table.layout.header, table.others)
    if not points:
        raise SkewgradeError(
            f"{table.path} has no assignment's column. Give the file from Canvas's Grades > "
            "Export, or from Moodle's with real grades, or Moodle's grading worksheet."
        )
    found = _fitting(points, lab, labs, named)
    if len(found) != 1:
        raise SkewgradeError(
            f"{table.path} has {'several columns' if found else 'no column'} called "
            f"{named or lab!r}. Name one of these with --column: {list(found or points)[:60]}."
        )
    return found[0], points[found[0]]


def align(table: StudentTable, heading: str, results: Sequence[Result]) -> list[Result]:
    """The results under the LMS's own ids, held back where it has no row or an excusal."""
    columns, rows, at = table.layout.columns, {s.id: r for r, s in table.rows}, table.at(heading)
    aligned = []
    for result in results:
        student, row, cause = result.student, rows.get(result.student.id), ""
        if row is None or row[at] == "N/A":
            cause = f"{table.path} does not have the student in that assignment."
        elif row[at].upper() in ("EX", "EXCUSED"):
            cause = "Excused in Canvas, which a mark would undo."
        else:
            theirs = {name: row[columns.get(name)] for name in ("email", "lms_user_id")}
            student = replace(student, **{name: text for name, text in theirs.items() if text})
        aligned.append(replace(result, student=student, held=result.held or cause))
    return aligned


def _fitting(
    headings: Iterable[str], lab: str, labs: Sequence[str], named: str | None
) -> list[str]:
    titles = {each: ASSIGNMENT.sub(r"\1\2", each) for each in headings}
    if named is not None:
        return [heading for heading, title in titles.items() if named in (heading, title)]
    return [h for h, title in titles.items() if [n for n in labs if names_lab(title, n)] == [lab]]
