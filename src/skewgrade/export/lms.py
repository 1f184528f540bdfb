"""The files that Canvas's and Moodle's gradebooks import. They hold final marks alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from skewgrade.export.table import NO_GRADE, Cell
from skewgrade.model import Result, Status

_REASONS = {
    Status.REVIEW: "No mark, as a person should look first",
    Status.UNREADABLE: "No mark, as the work is unreadable",
    Status.MISSING: "No mark, as nothing was handed in",
}
_UNMARKED = "No mark, as some answers are not marked yet"
_NO_EMAIL = "Left out, as the class list gives no email address"


@dataclass
class Upload:
    rows: list[list[Cell]]
    withheld: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The students who get no mark, by the reason."""

    def final(self, result: Result) -> float | None:
        unmarked = any(mark.score is None for mark in result.marks)
        if reason := _REASONS.get(result.status, _UNMARKED if unmarked else ""):
            self.withheld[reason].append(result.student.id)
            return None
        return result.score


def canvas(column: str, results: Sequence[Result]) -> Upload:
    """Canvas insists on these first columns, and tries each id in turn to find the student."""
    upload = Upload([["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column]])
    if results:
        upload.rows.append(["Points Possible", "", "", "", "", results[0].max_score])
    for result in results:
        student = result.student
        name = ", ".join(filter(None, (student.last_name, student.first_name))) or student.id
        # Without Canvas's own id, ours may be either of the others.
        ids = (student.lms_user_id, "" if student.lms_user_id else student.id, student.id)
        upload.rows.append([name, *ids, "", upload.final(result)])
    return upload


def moodle(column: str, results: Sequence[Result]) -> Upload:
    """Moodle asks which column names the student, and which holds the mark."""
    by_email = any(result.student.email for result in results)
    upload = Upload([[*["Email address"] * by_email, "Username", column]])
    for result in results:
        student = result.student
        if by_email and not student.email:
            # Moodle would give this row's mark to the student of the row above.
            upload.withheld[_NO_EMAIL].append(student.id)
            continue
        score = upload.final(result)
        # For a new grade item, Moodle takes an empty cell for a grade.
        mark = NO_GRADE if score is None else score
        upload.rows.append([*[student.email] * by_email, student.id, mark])
    return upload
