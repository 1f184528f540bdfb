"""Due dates and extensions, in nbgrader's own fields.

nbgrader keeps an extension on a submission, and fails on one to no due date. So until there are
both, an extension waits in a table of ours.
"""

from collections.abc import Container
from datetime import datetime, timedelta

from sqlalchemy import Update, func, or_, select

from skewgrade.gradebook.connection import NB, Sql, lab_id
from skewgrade.gradebook.schema import from_duration

_SUBMISSION, _NOTEBOOK = NB.submitted_assignment, NB.submitted_notebook


def due(sql: Sql, lab: str) -> datetime | None:
    return sql.run(select(NB.assignment.c.duedate).filter_by(name=lab)).scalar()


def set_due(sql: Sql, lab: str, when: datetime | None) -> None:
    sql.run(NB.assignment.update().filter_by(name=lab).values(duedate=when))
    submissions = _SUBMISSION.select().filter_by(assignment_id=lab_id(lab))
    for each in () if when else sql.run(submissions).all():
        if each.extension is not None:
            extend(sql, lab, each.student_id, each.extension)
    hand_over(sql, lab)


def extend(sql: Sql, lab: str, student: str, by: timedelta) -> None:
    sql.run(_change(lab, student).values(extension=None))
    query = "INSERT OR REPLACE INTO skewgrade_extension VALUES (?, ?, ?)"
    sql.execute(query, (lab, student, from_duration(by)))
    hand_over(sql, lab, [student])


def hand_over(sql: Sql, lab: str, students: Container[str] | None = None) -> None:
    """Move everyone's waiting extension, or these students', to nbgrader's field if it can go."""
    query = "SELECT student, extension FROM skewgrade_extension WHERE lab = ?"
    for student, span in sql.execute(query, (lab,)).fetchall() if due(sql, lab) else ():
        if students is None or student in students:
            kept = func.coalesce(_SUBMISSION.c.extension, span)
            if sql.run(_change(lab, student).values(extension=kept)).rowcount:
                query = "DELETE FROM skewgrade_extension WHERE lab = ? AND student = ?"
                sql.execute(query, (lab, student))


def may_have_penalty(sql: Sql, lab: str) -> list[str]:
    """The students who handed in after the due date, or for whom a late penalty is stored."""
    is_late = _SUBMISSION.c.timestamp > (due(sql, lab) or datetime.max)
    students = select(_SUBMISSION.c.student_id).filter_by(assignment_id=lab_id(lab)).join(_NOTEBOOK)
    found = students.where(or_(is_late, _NOTEBOOK.c.late_submission_penalty != 0))
    return list(sql.run(found.distinct()).scalars())


def _change(lab: str, student: str) -> Update:
    update: Update = _SUBMISSION.update()
    return update.filter_by(assignment_id=lab_id(lab), student_id=student)
