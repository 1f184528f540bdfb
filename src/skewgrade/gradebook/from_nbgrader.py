"""Learning which answers people marked in a gradebook that plain nbgrader filled.

nbgrader keeps them only in autograded/, which our first grading overwrites.
"""

import json
import sqlite3
from pathlib import Path

from skewgrade import intake
from skewgrade.core.course import Course
from skewgrade.core.model import OURS, Lab, Status
from skewgrade.gradebook import marked_answers


def unseen(sql: sqlite3.Connection, lab: str) -> list[str]:
    """The students with a person's mark or comment, of whose answers we know nothing."""
    found = sql.execute(
        """SELECT student_id FROM submitted_assignment s
        WHERE assignment_id = (SELECT id FROM assignment WHERE name = :lab)
        AND student_id NOT IN (SELECT student FROM skewgrade_result WHERE lab = :lab)
        AND EXISTS (SELECT 1 FROM submitted_notebook w WHERE assignment_id = s.id AND (
            EXISTS (SELECT 1 FROM grade WHERE notebook_id = w.id
                AND coalesce(manual_score, extra_credit) IS NOT NULL)
            OR EXISTS (SELECT 1 FROM comment WHERE notebook_id = w.id
                AND manual_comment != '')))""",
        {"lab": lab},
    )
    return [student for (student,) in found]


def read(course: Course, lab: Lab, student: str) -> str:
    """The digests of the answers that plain nbgrader graded, or none if they are in doubt."""
    folder = course.folder("autograded", lab.name, student)
    if any(map(_is_ours, folder.glob("*.ipynb"))):
        return "[]"  # An old gradebook was put back. Our notebooks hold prose as HTML.
    graded = intake.read(lab, student, folder, course.limits)
    works = graded.notebooks if graded.status in (Status.GRADED, Status.REPAIRED) else ()
    return json.dumps([(*k, v) for work in works for k, v in marked_answers.digests(work).items()])


def store(sql: sqlite3.Connection, lab: str, digests: dict[str, str]) -> None:
    sql.executemany(
        "INSERT OR IGNORE INTO skewgrade_result (lab, student, digests) VALUES (?, ?, ?)",
        [(lab, *item) for item in digests.items()],
    )


def _is_ours(path: Path) -> bool:
    try:
        return json.loads(path.read_bytes())["metadata"][OURS] is True
    except (OSError, ValueError, LookupError, TypeError):
        return False
