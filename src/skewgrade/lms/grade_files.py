"""The files that Canvas's and Moodle's gradebooks import.

Only a final mark has a row: an empty cell would erase a grade or an excusal that was entered there.
"""

from collections.abc import Sequence
from dataclasses import replace

from skewgrade.core.model import Result
from skewgrade.lms.marks_table import Field

_NO_EMAIL = "The class list gives no email address: import one that does."


def canvas(column: str, results: Sequence[Result]) -> list[list[Field]]:
    """Canvas's rows. It insists on the first five columns, and tries each id in turn."""
    rows: list[list[Field]] = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column]]
    if results:
        rows.append(["Points Possible", "", "", "", "", results[0].max_score])
    for result in (result for result in results if not result.held):
        student = result.student
        name = ", ".join(filter(None, (student.last_name, student.first_name))) or student.id
        # Without Canvas's own id, ours may be either of the others.
        ids = (student.lms_user_id, "" if student.lms_user_id else student.id, student.id)
        rows.append([name, *ids, "", result.score])
    return rows


def for_moodle(results: Sequence[Result]) -> list[Result]:
    """Hold back students without an address, whose mark Moodle would give to the row above."""
    by_email = any(result.student.email for result in results)
    return [
        replace(result, held=result.held or _NO_EMAIL)
        if by_email and not result.student.email
        else result
        for result in results
    ]


def moodle(column: str, results: Sequence[Result]) -> list[list[Field]]:
    """Moodle's rows. It asks which column names the student, and which holds the mark."""
    by_email = any(result.student.email for result in results)
    rows: list[list[Field]] = [[*["Email address"] * by_email, "Username", column]]
    for result in (result for result in results if not result.held):
        rows.append([*[result.student.email] * by_email, result.student.id, result.score])
    return rows
