"""What the other stages ask of the gradebook. Each method is one transaction."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, replace
from datetime import datetime, timedelta

from skewgrade.course import Course
from skewgrade.deadlines import Penalties
from skewgrade.model import Graded, Lab, Result, Student
from skewgrade.record import dates, rows, standing, structure
from skewgrade.record.database import Database
from skewgrade.record.saving import Saver

_Changes = list[tuple[float | None, str]]
"""Penalties to store, each with the id of its submitted notebook."""


@contextmanager
def open_book(course: Course, create: bool = True) -> Iterator["Book"]:
    """The course's gradebook. If it has none and `create` is false, an empty one in memory."""
    with closing(Database(course, create)) as database:
        database.prepare()
        yield Book(database)


class Book:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._course = database.course
        self._penalties = Penalties(self._course.config)

    def students(self) -> list[Student]:
        with self.database.reading() as sql:
            return list(_students(sql).values())

    def add_students(self, students: Sequence[Student]) -> None:
        """Add or update them. An empty field keeps what the gradebook has."""
        columns = ("first_name", "last_name", "email", "lms_user_id")
        changes = ", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in columns)
        with self.database.writing() as sql:
            sql.executemany(
                f"""INSERT INTO student (id, {", ".join(columns)}) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET {changes}""",
                [[value or None for value in astuple(student)] for student in students],
            )

    def sync(self, lab: Lab) -> None:
        """Make the gradebook's notebooks and cells those of the lab."""
        with self.database.reading() as sql:
            if structure.stored(sql, lab.name)[1] == structure.wanted(lab):
                return
        with self.database.writing() as sql:
            self._sync(sql, lab)

    def save(self, lab: Lab, batch: Sequence[Graded]) -> None:
        with self.database.writing() as sql:
            saver = Saver(sql, lab, self._sync(sql, lab))
            newest = {graded.student: graded for graded in batch}
            found = rows.read(sql, lab.name, newest)
            for student, graded in newest.items():
                saver.save(graded, found[student])
            dates.hand_over(sql, lab.name)
            if dates.due(sql, lab.name):
                _store_penalties(sql, self._results(sql, lab, newest)[1])

    def stamps(self, lab_name: str) -> dict[str, str]:
        """By student, the stamp of the marks that the gradebook still holds as they were saved."""
        with self.database.reading() as sql:
            own = {student: each.own for student, each in rows.read(sql, lab_name).items()}
        return {student: saved.stamp for student, saved in own.items() if saved and saved.stamp}

    def results(self, lab: Lab, students: Iterable[str] | None = None) -> list[Result]:
        """By id, everyone in the gradebook or in submitted/, or else those named.

        Late penalties are worked out anew, and nbgrader's field is corrected where it differs.
        """
        named = None if students is None else set(students)
        if named is None:
            submitters = set(self._course.submitters(lab.name))
        else:
            submitters = {
                s for s in named if self._course.folder("submitted", lab.name, s).is_dir()
            }
        with self.database.reading() as sql:
            results, changes = self._results(sql, lab, named, submitters)
        if changes:
            with self.database.writing() as sql:
                results, changes = self._results(sql, lab, named, submitters)
                _store_penalties(sql, changes)
        return results

    def due(self, lab_name: str) -> datetime | None:
        with self.database.reading() as sql:
            return dates.due(sql, lab_name)

    def set_due(self, lab: Lab, when: datetime | None) -> None:
        with self.database.writing() as sql:
            if structure.assignment_id(sql, lab.name) is None:
                self._sync(sql, lab)
            dates.set_due(sql, lab.name, when)

    def extensions(self, lab_name: str) -> dict[str, timedelta]:
        with self.database.reading() as sql:
            found = sorted(rows.read(sql, lab_name).items())
        return {student: each.extension for student, each in found if each.extension}

    def extend(self, lab_name: str, student: str, by: timedelta) -> None:
        """Replace the student's extension. No time at all removes it."""
        with self.database.writing() as sql:
            dates.extend(sql, lab_name, student, by)

    def _sync(self, sql: sqlite3.Connection, lab: Lab) -> dict[structure.Part, str]:
        ids, parts = structure.stored(sql, lab.name)
        if parts == structure.wanted(lab):
            return ids
        if sql.execute("SELECT 1 FROM submitted_assignment LIMIT 1").fetchall():
            self.database.back_up()
        structure.update(sql, lab, self._course.directory.course_id or "default_course")
        return structure.stored(sql, lab.name)[0]

    def _results(
        self,
        sql: sqlite3.Connection,
        lab: Lab,
        named: Collection[str] | None,
        submitters: Collection[str] = (),
    ) -> tuple[list[Result], _Changes]:
        people, due = _students(sql, named), dates.due(sql, lab.name)
        found = rows.read(sql, lab.name, named)
        results, changes = [], []
        for name in sorted({*people, *submitters} if named is None else named):
            each = found[name]
            waiting = name in submitters and not (each.submission_id or each.own)
            result = standing.result(lab, people.get(name) or Student(name), each, due, waiting)
            penalties = self._penalties.by_notebook(result)
            changes += [
                (penalties.get(notebook), row.id)
                for notebook, row in each.notebooks.items()
                if row.penalty != penalties.get(notebook, 0)
            ]
            results.append(replace(result, penalty=sum(penalties.values())))
        return results, changes


def _students(sql: sqlite3.Connection, named: Collection[str] | None = None) -> dict[str, Student]:
    query = "SELECT id, first_name, last_name, email, lms_user_id FROM student"
    if named is None:
        found = sql.execute(f"{query} ORDER BY id").fetchall()
    else:
        found = [row for name in named for row in sql.execute(f"{query} WHERE id = ?", (name,))]
    return {row[0]: Student(*(value or "" for value in row)) for row in found}


def _store_penalties(sql: sqlite3.Connection, changes: _Changes) -> None:
    sql.executemany(
        "UPDATE submitted_notebook SET late_submission_penalty = ? WHERE id = ?", changes
    )
