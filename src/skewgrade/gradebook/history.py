"""Changing what people have given, so that each change is kept and can be undone.

A slot names one thing that a person can set:

    (MARK, student, notebook, grade id, digest of the answer)   `Ticks`, or None
    (COMMENT or EXTRA_CREDIT, the same four)                    text or points, or None
    (ITEM, id)                                                  an `Item` of a rubric
    (FLAG, student, `version` of their work)                    whether it is under review
    (WHOLE, student, digest of their files)                     a mark for all of it, or None

What is set for an answer that the student has since replaced is set aside, and returns with it.
"""

import json
import math
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from skewgrade.core.errors import Refused
from skewgrade.core.files import digest
from skewgrade.core.model import Json, Place
from skewgrade.gradebook import bulk, rubrics
from skewgrade.gradebook.connection import NB, Sql
from skewgrade.gradebook.marked_answers import UNKNOWN
from skewgrade.gradebook.rows import COMMENT, MARK, StudentRows
from skewgrade.gradebook.rubrics import Item, Ticks

ITEM, FLAG, WHOLE = "item", "flag", "whole"
Slot = tuple[Any, ...]
NEWEST = 2**62
"""Above the id of every entry."""


class Logged(NamedTuple):
    """One entry of the history. Only `student` names anybody whose work it changed."""

    id: int
    time: str
    who: str
    what: str
    why: str
    student: str
    """Empty unless it changed one student's marks alone."""
    is_undone: bool


def entries(sql: Sql, lab: str, most: int, student: str = "", before: int = NEWEST) -> list[Logged]:
    """The newest entries, or those that changed one student's marks, below the id `before`."""
    query = f"""SELECT {", ".join(Logged._fields)} FROM skewgrade_history
        WHERE lab = ? AND id < ? AND instr(changes, ?) ORDER BY id DESC LIMIT ?"""
    named = f", {json.dumps(student)}, " if student else "["
    return list(map(Logged._make, sql.execute(query, (lab, before, named, most))))


def version(rows: StudentRows) -> str:
    """A digest of what a person accepts when they accept work: its answers and our notes on it."""
    return digest(sorted(rows.digests.items()), rows.saved and rows.saved.notes)[:20]


class Changes:
    """One person's changes to one lab, in one transaction. Students go by their stored ids."""

    def __init__(self, sql: Sql, lab: str, who: str, points: Mapping[Place, float]) -> None:
        self.sql, self.lab, self.who, self.points = sql, lab, who, points
        self.rubrics = rubrics.read(sql, lab)
        self.students = set[str]()
        """Those whose marks have changed so far."""
        self._rows: dict[str, StudentRows] = {}
        self._made: list[tuple[Slot, Any, Any]] = []

    def load(self, students: Collection[str]) -> Mapping[str, StudentRows]:
        """The rows of these students, and of any before. Many at once are quicker."""
        if new := [student for student in students if student not in self._rows]:
            found = bulk.read(self.sql, self.lab, new)
            self._rows |= {student: found[student] for student in new}
        return self._rows

    def slot(self, column: str, student: str, place: Place) -> Slot:
        """The slot for the student's present answer."""
        return column, student, *place, self.load([student])[student].digests.get(place, UNKNOWN)

    def is_present(self, slot: Slot) -> bool:
        """Whether a slot is for the answer that the gradebook has now."""
        rows, place = self.load([slot[1]])[slot[1]], slot[2:4]
        has_row = place in rows.automatic or (slot[0] == COMMENT and place[0] in rows.notebooks)
        return has_row and rows.digests.get(place, UNKNOWN) == slot[4]

    def get(self, slot: Slot) -> Any:
        kind, name, *rest = slot
        if kind == ITEM:
            return self.rubrics[name]
        rows = self.load([name])[name]
        if kind == FLAG:
            return rows.flagged if rest == [version(rows)] else None
        if kind == WHOLE:
            return rows.whole_marks.get(rest[0])
        place, answer = slot[2:4], slot[4]
        is_present = self.is_present(slot)
        value = (
            rows.by_hand.get((place, kind))
            if is_present
            else rows.set_aside.get((place, kind, answer))
        )
        return rows.ticks_for(place, answer, value) if kind == MARK else value

    def set(self, slot: Slot, value: Any) -> None:
        if (before := self.get(slot)) != value:
            self.note(slot, before, value)
            self._write(slot, value)

    def note(self, slot: Slot, before: Any, after: Any) -> None:
        """Keep a change that has been made already."""
        self._made.append((slot, before, after))
        self.students.update(() if slot[0] == ITEM else [slot[1]])

    def keep_ticks(self, slot: Slot, ticks: Ticks | None, score: Any) -> None:
        """Store how a score came about."""
        if ticks:
            self._rows[slot[1]].ticks[slot[2:4], slot[4]] = score, ticks
            self.sql.execute(
                "INSERT OR REPLACE INTO skewgrade_ticks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (self.lab, *slot[1:], score, ticks.marker, json.dumps(ticks)),
            )

    def record(self, what: str, why: str = "", request: str | None = None) -> None:
        """Put the changes so far into the history, as one entry."""
        if self._made:
            one = (
                [*self.students]
                if len(self.students) == 1 and self._made[0][0][0] != ITEM
                else [""]
            )
            time = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
            self.sql.execute(
                "INSERT INTO skewgrade_history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
                (self.lab, request, time, self.who, what, why, *one, json.dumps(self._made)),
            )
        self._made = []

    def has_recorded(self, request: str) -> bool:
        """Whether a request was carried out before, though its sender may not have heard."""
        query = "SELECT 1 FROM skewgrade_history WHERE request = ?"
        return self.sql.execute(query, (request,)).fetchone() is not None

    def undo(self, number: int) -> tuple[str, int]:
        """Put back what an entry changed. Gives its words, and how much has changed again since."""
        query = "SELECT what, changes FROM skewgrade_history WHERE (lab, id, is_undone) = (?, ?, 0)"
        if not (entry := self.sql.execute(query, (self.lab, number)).fetchone()):
            raise Refused("There is no such change to undo.")
        made = [(tuple(slot), *values) for slot, *values in json.loads(entry[1])]
        self.load({slot[1] for slot, _, _ in made if slot[0] != ITEM})
        overtaken = 0
        for slot, before, after in reversed(made):
            if self.get(slot) == _value(slot, after):
                self.set(slot, _value(slot, before))
            else:
                overtaken += 1
        if overtaken == len(made):
            raise Refused("That cannot be undone, as all of it has been changed again since.")
        self.sql.execute("UPDATE skewgrade_history SET is_undone = 1 WHERE id = ?", (number,))
        return entry[0], overtaken

    def _write(self, slot: Slot, value: Any) -> None:
        kind, name = slot[:2]
        if kind == ITEM:
            self._reprice(name, value)
        elif kind == FLAG:
            notebooks = self._rows[name].notebooks
            for notebook, row in notebooks.items():
                self.sql.run(
                    NB.submitted_notebook.update().filter_by(id=row.id).values(flagged=value)
                )
                notebooks[notebook] = row._replace(flagged=value)
        elif kind == WHOLE:
            self._keep("whole_mark", {"student": name, "work": slot[2]}, value)
            self._rows[name].whole_marks[slot[2]] = value
        else:
            self._give(slot, value)

    def _give(self, slot: Slot, value: Any) -> None:
        (column, student, notebook, cell, answer), place = slot, slot[2:4]
        rows, where = (
            self._rows[student],
            {"student": student, "notebook": notebook, "grade_id": cell},
        )
        if column == MARK and (ticks := value) is not None:
            most = self.points.get(place, math.inf)
            value = max(0, min(most, ticks.total(self.rubrics, most)))
            self.keep_ticks(slot, ticks, value)
        if self.is_present(slot):
            bulk.give(self.sql, rows.notebooks[notebook].id, cell, column, value)
            rows.by_hand[place, column] = value
        else:
            self._keep("set_aside", where | {"field": column, "digest": answer}, value)
            rows.set_aside[place, column, answer] = value

    def _reprice(self, number: int, item: Item) -> None:
        """Store an item, and let every mark that uses it follow."""
        rubrics.store(self.sql, self.lab, item, number)
        self.rubrics[number] = item
        query = """SELECT student, digest FROM skewgrade_ticks
            WHERE (lab, notebook, grade_id) = (?, ?, ?)
            AND ? IN (SELECT value FROM json_each(ticks, '$[0]'))"""
        using = self.sql.execute(query, (self.lab, *item.place, number)).fetchall()
        self.load([student for student, _ in using])
        for student, answer in using:
            slot = (MARK, student, *item.place, answer)
            if (ticks := self.get(slot)) and number in ticks.items:
                self._give(slot, ticks)
                self.students.add(student)

    def _keep(self, table: str, key: Mapping[str, str], value: Any) -> None:
        """Set or delete the `value` of a row in a table of ours."""
        names, values = ", ".join(key), (self.lab, *key.values())
        places = ", ".join("?" * len(values))
        self.sql.execute(f"DELETE FROM skewgrade_{table} WHERE (lab, {names}) = ({places})", values)
        if value is not None:
            query = f"INSERT INTO skewgrade_{table} (lab, {names}, value) VALUES ({places}, ?)"
            self.sql.execute(query, (*values, value))


def _value(slot: Slot, stored: Json) -> Any:
    if slot[0] == ITEM:
        return Item(tuple(stored[0]), *stored[1:])
    return Ticks.read(stored) if slot[0] == MARK and stored is not None else stored
