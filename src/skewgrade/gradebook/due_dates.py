"""Due dates and extensions, in nbgrader's own fields."""

import sqlite3
from datetime import datetime, timedelta

from skewgrade.gradebook.schema import from_duration, from_time, to_time

_OF_LAB = "assignment_id = (SELECT id FROM assignment WHERE name = :lab)"


def due(sql: sqlite3.Connection, lab: str) -> datetime | None:
    found = sql.execute("SELECT duedate FROM assignment WHERE name = ?", (lab,)).fetchone()
    return to_time(found[0]) if found else None


def set_due(sql: sqlite3.Connection, lab: str, when: datetime | None) -> None:
    names = {"lab": lab, "due": from_time(when)}
    sql.execute("UPDATE assignment SET duedate = :due WHERE name = :lab", names)
    if when is None:
        # nbgrader fails on an extension to no due date, so these wait for the next one.
        sql.execute(
            f"""INSERT OR REPLACE INTO skewgrade_extension SELECT :lab, student_id, extension
            FROM submitted_assignment WHERE {_OF_LAB} AND extension IS NOT NULL""",
            names,
        )
        sql.execute(f"UPDATE submitted_assignment SET extension = NULL WHERE {_OF_LAB}", names)
    hand_over(sql, lab)


def extend(sql: sqlite3.Connection, lab: str, student: str, by: timedelta) -> None:
    names = {"lab": lab, "student": student, "by": from_duration(by)}
    sql.execute(
        f"""UPDATE submitted_assignment SET extension = NULL
        WHERE {_OF_LAB} AND student_id = :student""",
        names,
    )
    sql.execute("INSERT OR REPLACE INTO skewgrade_extension VALUES (:lab, :student, :by)", names)
    hand_over(sql, lab)


def hand_over(sql: sqlite3.Connection, lab: str) -> None:
    """Move each waiting extension into nbgrader's field, once there is a row to hold it."""
    if due(sql, lab) is None:
        return
    ready = sql.execute(
        f"""SELECT e.extension, s.id, student FROM skewgrade_extension e
        CROSS JOIN submitted_assignment s ON student_id = student AND {_OF_LAB} WHERE lab = :lab""",
        {"lab": lab},
    ).fetchall()
    for extension, submission_id, student in ready:
        sql.execute(
            "UPDATE submitted_assignment SET extension = coalesce(extension, ?) WHERE id = ?",
            (extension, submission_id),
        )
        sql.execute("DELETE FROM skewgrade_extension WHERE lab = ? AND student = ?", (lab, student))
