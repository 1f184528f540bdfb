"""What the other stages ask of the gradebook. Each method is one transaction."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, replace
from datetime import datetime, timedelta

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import NOT_ASKED, Graded, Lab, Result, Status, Student
from skewgrade.deadlines import Penalties
from skewgrade.gradebook import aliases, due_dates, finality, from_nbgrader, rows, status, structure
from skewgrade.gradebook.database import Database
from skewgrade.gradebook.marked_answers import BLANK
from skewgrade.gradebook.saving import Saver
from skewgrade.gradebook.stamps import Stamps
from skewgrade.gradebook.written_answers import Desk

_Changes = list[tuple[float | None, str]]
"""Penalties to store, each with the id of its submitted notebook."""


@contextmanager
def open_book(course: Course, create: bool = True) -> Iterator["Book"]:
    """The course's gradebook. If it has none and `create` is false, an empty one in memory.

    Afterwards it is backed up if people's marks have changed, here or in formgrader.
    """
    with closing(Database(course, create)) as database:
        database.prepare()
        yield Book(database)
        with database.reading() as sql:
            label = database.backups.label_if_due(sql)
        if label:
            database.backups.make(label)


class Book:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._course = database.course
        self.penalties = Penalties(self._course.config)

    def students(self) -> list[Student]:
        with self.database.reading() as sql:
            return list(_students(sql).values())

    def other_ids(self) -> dict[str, str]:
        """Each student's id, by every other id that a class list has given them."""
        with self.database.reading() as sql:
            query = "SELECT other_id, student FROM skewgrade_other_id JOIN student ON id = student"
            return dict(sql.execute(query))

    def add_students(
        self, students: Sequence[Student], other_ids: Mapping[str, str] | None = None
    ) -> None:
        """Add or update them. An empty field keeps what the gradebook has."""
        columns = ("first_name", "last_name", "email", "lms_user_id")
        changes = ", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in columns)
        with self.database.writing() as sql:
            sql.executemany(
                f"""INSERT INTO student (id, {", ".join(columns)}) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET {changes}""",
                [
                    [aliases.stored(sql, name), *(value or None for value in values)]
                    for name, *values in map(astuple, students)
                ],
            )
            sql.executemany(
                "INSERT OR REPLACE INTO skewgrade_other_id VALUES (?, ?)", (other_ids or {}).items()
            )

    def sync(self, lab: Lab) -> None:
        """Make the gradebook's notebooks and cells those of the lab."""
        with self.database.reading() as sql:
            unseen = from_nbgrader.unseen(sql, lab.name)
            if not unseen and structure.stored(sql, lab.name)[1] == structure.wanted(lab):
                return
        digests = {student: from_nbgrader.read(self._course, lab, student) for student in unseen}
        with self.database.writing() as sql:
            from_nbgrader.store(sql, lab.name, digests)
            self._sync(sql, lab)

    def save(self, lab: Lab, batch: Sequence[Graded]) -> None:
        with self.database.writing() as sql:
            saver = Saver(sql, lab, self._sync(sql, lab))
            newest = {aliases.stored(sql, graded.student): graded for graded in batch}
            found = rows.read(sql, lab.name, newest)
            for alias, graded in newest.items():
                saver.save(replace(graded, student=alias), found[alias])
            due_dates.hand_over(sql, lab.name)
            if due_dates.due(sql, lab.name):
                named = [graded.student for graded in batch]
                _store_penalties(sql, self._stored(sql, lab, named)[1])

    def stamps(self, lab_name: str) -> dict[str, str]:
        """By student, the stamp of the marks that the gradebook still holds as they were saved."""
        with self.database.reading() as sql:
            own = {aliases.shown(s): each.own for s, each in rows.read(sql, lab_name).items()}
        return {student: saved.stamp for student, saved in own.items() if saved and saved.stamp}

    def answered(self, lab_name: str) -> set[str]:
        """The students whose work had an answer in it when it was last graded."""
        with self.database.reading() as sql:
            query = "SELECT student, digests FROM skewgrade_result WHERE lab = ?"
            return {
                aliases.shown(student)
                for student, digests in sql.execute(query, (lab_name,))
                if any(row[2] != BLANK for row in json.loads(digests))
            }

    def results(self, lab: Lab, students: Iterable[str] | None = None) -> list[Result]:
        """By id, everyone in the gradebook or in submitted/, or else those named.

        Each says whether it is final, for which the work in submitted/ is read. Late penalties are
        worked out anew, and nbgrader's field is corrected where it differs.
        """
        named = None if students is None else set(students)
        submitters = self._course.submitters(lab.name) if named is None else ()
        with self.database.reading() as sql:
            stored, changes = self._stored(sql, lab, named, submitters)
        if changes:
            with self.database.writing() as sql:
                stored, changes = self._stored(sql, lab, named, submitters)
                _store_penalties(sql, changes)
        stamps, due = Stamps(self._course, lab), self.due(lab.name)
        return [
            finality.decide(lab, result, each, stamps, due, self.penalties)
            for result, each in stored
        ]

    def late_penalties(self, lab: Lab, students: Collection[str]) -> dict[str, float]:
        """On the marks so far, by nbgrader's id for each student, submission and notebook."""
        found: dict[str, float] = {}
        with self.database.reading() as sql:
            for result, each in self._stored(sql, lab, students)[0]:
                if result.penalty and each.submission_id:
                    whole = (aliases.stored(sql, result.student.id), each.submission_id)
                    found |= dict.fromkeys(whole, result.penalty)
                    parts = self.penalties.by_notebook(result).items()
                    found |= {each.notebooks[name].id: penalty for name, penalty in parts}
        return found

    def mark_whole(self, lab: Lab, student: str, points: float) -> None:
        """Mark the student's present work, which cannot be graded."""
        (result,) = self.results(lab, [student])
        hand_in = Stamps(self._course, lab).hand_in(student, with_work=True)
        if not hand_in or not (result.status is Status.UNREADABLE or result.whole_mark is not None):
            step = "Mark its cells in formgrader." if result.is_current and hand_in else result.held
            raise SkewgradeError(
                f"The work of {student!r} is {result.status}, not unreadable. {step}"
            )
        if not 0 <= points <= result.max_score:
            raise SkewgradeError(f"The mark {points:g} is not between 0 and {result.max_score:g}.")
        with self.database.writing() as sql:
            sql.execute(
                "INSERT OR REPLACE INTO skewgrade_whole_mark VALUES (?, ?, ?, ?)",
                (lab.name, aliases.stored(sql, student), hand_in.work, points),
            )

    def excuse(self, lab: Lab) -> list[str]:
        """Give full marks for what a release lacked, where none are given yet. Says to whom."""
        lacking = [
            (result.student.id, mark)
            for result in self.results(lab)
            for mark in result.unmarked
            if result.is_current and mark.automatic == NOT_ASKED
        ]
        with self.database.writing() as sql:
            found = rows.read(sql, lab.name)
            for student, mark in lacking:
                work = found[aliases.stored(sql, student)].notebooks[mark.notebook]
                rows.give(sql, work.id, mark.grade_id, rows.MARK, mark.points)
        return sorted({student for student, _ in lacking})

    @contextmanager
    def desk(self, lab_name: str, writing: bool = False) -> Iterator[Desk]:
        with self.database.writing() if writing else self.database.reading() as sql:
            yield Desk(sql, lab_name)

    def unflag(self, lab_name: str, students: Iterable[str]) -> None:
        """Say that a person has looked at their work, as clearing formgrader's flag does."""
        with self.database.writing() as sql:
            found = rows.read(sql, lab_name, [aliases.stored(sql, name) for name in students])
            sql.executemany(
                "UPDATE submitted_notebook SET flagged = 0 WHERE id = ?",
                [(row.id,) for each in found.values() for row in each.notebooks.values()],
            )

    def due(self, lab_name: str) -> datetime | None:
        with self.database.reading() as sql:
            return due_dates.due(sql, lab_name)

    def set_due(self, lab: Lab, when: datetime | None) -> None:
        with self.database.writing() as sql:
            if structure.assignment_id(sql, lab.name) is None:
                self._sync(sql, lab)
            due_dates.set_due(sql, lab.name, when)

    def extensions(self, lab_name: str) -> dict[str, timedelta]:
        with self.database.reading() as sql:
            found = sorted(rows.read(sql, lab_name).items())
        return {aliases.shown(alias): each.extension for alias, each in found if each.extension}

    def extend(self, lab_name: str, student: str, by: timedelta) -> None:
        """Replace the student's extension. No time at all removes it."""
        with self.database.writing() as sql:
            due_dates.extend(sql, lab_name, aliases.stored(sql, student), by)

    def _sync(self, sql: sqlite3.Connection, lab: Lab) -> dict[structure.Part, str]:
        ids, parts = structure.stored(sql, lab.name)
        if parts == structure.wanted(lab):
            return ids
        if sql.execute("SELECT 1 FROM submitted_assignment LIMIT 1").fetchall():
            self.database.backups.make()
        structure.update(sql, lab, self._course.directory.course_id or "default_course")
        return structure.stored(sql, lab.name)[0]

    def _stored(
        self,
        sql: sqlite3.Connection,
        lab: Lab,
        named: Collection[str] | None,
        submitters: Iterable[str] = (),
    ) -> tuple[list[tuple[Result, rows.Rows]], _Changes]:
        chosen = None if named is None else [aliases.stored(sql, name) for name in named]
        people, due = _students(sql, chosen), due_dates.due(sql, lab.name)
        found = rows.read(sql, lab.name, chosen)
        stored, changes = [], []
        for name in sorted({*people, *submitters} if named is None else named):
            each, student = found[aliases.stored(sql, name)], people.get(name) or Student(name)
            result = status.result(lab, student, each, due)
            penalties = self.penalties.by_notebook(result)
            changes += [
                (penalties.get(notebook), row.id)
                for notebook, row in each.notebooks.items()
                if row.penalty != penalties.get(notebook, 0)
            ]
            stored.append((replace(result, penalty=sum(penalties.values())), each))
        return stored, changes


def _students(sql: sqlite3.Connection, named: Collection[str] | None = None) -> dict[str, Student]:
    query = "SELECT id, first_name, last_name, email, lms_user_id FROM student"
    if named is None:
        found = sql.execute(f"{query} ORDER BY id").fetchall()
    else:
        found = [row for name in named for row in sql.execute(f"{query} WHERE id = ?", (name,))]
    people = (Student(aliases.shown(row[0]), *(value or "" for value in row[1:])) for row in found)
    return {student.id: student for student in people}


def _store_penalties(sql: sqlite3.Connection, changes: _Changes) -> None:
    sql.executemany(
        "UPDATE submitted_notebook SET late_submission_penalty = ? WHERE id = ?", changes
    )
