"""The files that Canvas's and Moodle's gradebooks import.

Only a final mark has a row: an empty cell would erase a grade or an excusal that was entered there.
"""

from collections.abc import Sequence
from dataclasses import replace

from skewgrade.core.model import Result
from skewgrade.lms.marks_table import Cell

_NO_EMAIL = "The class list gives no email address: import one that does."


def canvas(column: str, results: Sequence[Result]) -> list[list[Cell]]:
    """Canvas insists on these first columns, and tries each id in turn to find the student."""
    rows: list[list[Cell]] = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column]]
    if results:
        rows.append(["Points Possible", "", "", "", "", results[0].max_score])
    for result in _final(results):
        student = result.student
        name = ", ".join(filter(None, (student.last_name, student.first_name))) or student.id
        # Without Canvas's own id, ours may be either of the others.
        ids = (student.lms_user_id, "" if student.lms_user_id else student.id, student.id)
        rows.append([name, *ids, "", result.score])
    return rows


def for_moodle(results: Sequence[Result]) -> list[Result]:
    """Moodle would give the mark of a row without an address to the student of the row above."""
    by_email = any(result.student.email for result in results)
    return [
        replace(result, held=result.held or _NO_EMAIL)
        if by_email and not result.student.email
        else result
        for result in results
    ]


def moodle(column: str, results: Sequence[Result]) -> list[list[Cell]]:
    """Moodle asks which column names the student, and which holds the mark."""
    by_email = any(result.student.email for result in results)
    rows: list[list[Cell]] = [[*["Email address"] * by_email, "Username", column]]
    for result in _final(results):
        rows.append([*[result.student.email] * by_email, result.student.id, result.score])
    return rows


def _final(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if not result.held]
