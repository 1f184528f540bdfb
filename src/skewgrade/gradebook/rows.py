"""All that the gradebook holds on some students' work in one lab, read in a few queries."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from skewgrade.core.model import Mark, Status
from skewgrade.gradebook.schema import to_duration, to_time

Place = tuple[str, str]
"""A notebook's name and a grade id."""

MARK, EXTRA_CREDIT, COMMENT = "manual_score", "extra_credit", "manual_comment"
"""The columns that people fill in."""

ByHand = dict[tuple[Place, str], Any]
"""What people gave, by place and column."""

SetAside = dict[tuple[Place, str, str], Any]
"""The same, by place, column and the digest of the answer that it was given for."""


class NotebookRow(NamedTuple):
    id: str
    flagged: bool
    penalty: float


@dataclass
class Saved:
    """Our own record of the last grading."""

    status: Status
    notes: list[str]
    doubted: bool
    """Whether people's marks were kept though their answers or the points may have changed."""
    stamp: str
    lab_digest: str
    timestamp: datetime | None
    marks: dict[Place, Mark]
    points: dict[Place, float]


@dataclass
class Rows:
    saved: Saved | None = None
    submission_id: str | None = None
    timestamp: datetime | None = None
    extension: timedelta = timedelta()
    notebooks: dict[str, NotebookRow] = field(default_factory=dict)
    automatic: dict[Place, float | None] = field(default_factory=dict)
    by_hand: ByHand = field(default_factory=dict)
    set_aside: SetAside = field(default_factory=dict)
    digests: dict[Place, str] = field(default_factory=dict)
    """Of the answers that were last graded."""
    whole_marks: dict[str, float] = field(default_factory=dict)
    """What people gave work that could not be graded, by a digest of its files."""

    @property
    def flagged(self) -> bool:
        return any(notebook.flagged for notebook in self.notebooks.values())

    @property
    def own(self) -> Saved | None:
        """Our record, unless another program has since removed or overwritten what it tells of."""
        saved = self.saved
        if saved is None or saved.status.has_score != (self.submission_id is not None):
            return None
        if saved.status.has_score and saved.timestamp != self.timestamp:
            return None
        # A change of the lab's cells removes rows too, and clears the stamp to say so.
        places = saved.marks.keys() if saved.stamp else saved.marks.keys() & self.automatic.keys()
        same = all(
            self.automatic.get(place, "gone") == saved.marks[place].score for place in places
        )
        return saved if same else None


def read(
    sql: sqlite3.Connection, lab: str, students: Iterable[str] | None = None
) -> defaultdict[str, Rows]:
    found: defaultdict[str, Rows] = defaultdict(Rows)
    names = {"lab": lab, "students": json.dumps(list(students or ()))}
    among = "IS NOT NULL" if students is None else "IN (SELECT value FROM json_each(:students))"

    def theirs(columns: str, joins: str = "", where: str = "") -> sqlite3.Cursor:
        return sql.execute(
            f"""SELECT s.student_id, {columns} FROM submitted_assignment s {joins}
            WHERE s.assignment_id = (SELECT id FROM assignment WHERE name = :lab)
            AND s.student_id {among} {where}""",
            names,
        )

    def ours(columns: str, table: str, joins: str = "") -> sqlite3.Cursor:
        return sql.execute(
            f"""SELECT student, {columns} FROM skewgrade_{table} {joins}
            WHERE lab = :lab AND student {among}""",
            names,
        )

    # CROSS JOIN makes SQLite start from the students asked for.
    notebooks = """CROSS JOIN submitted_notebook w ON w.assignment_id = s.id
        CROSS JOIN notebook n ON n.id = w.notebook_id"""
    cells = f"""{notebooks} CROSS JOIN {{}} x ON x.notebook_id = w.id
        CROSS JOIN base_cell c ON c.id = x.cell_id"""

    for student, extension in ours("extension", "extension"):
        found[student].extension = to_duration(extension)
    for student, submission_id, timestamp, extension in theirs("s.id, s.timestamp, s.extension"):
        rows = found[student]
        rows.submission_id, rows.timestamp = submission_id, to_time(timestamp)
        rows.extension = to_duration(extension) or rows.extension
    columns = "n.name, w.id, w.flagged, w.late_submission_penalty"
    for student, notebook, work_id, flagged, penalty in theirs(columns, notebooks):
        found[student].notebooks[notebook] = NotebookRow(work_id, bool(flagged), penalty or 0)
    columns = f"n.name, c.name, auto_score, {MARK}, {EXTRA_CREDIT}"
    for student, notebook, cell, score, mark, extra in theirs(columns, cells.format("grade")):
        rows, place = found[student], (notebook, cell)
        rows.automatic[place] = score
        if mark is not None:
            rows.by_hand[place, MARK] = mark
        if extra is not None:
            rows.by_hand[place, EXTRA_CREDIT] = extra
    for student, notebook, cell, comment in theirs(
        f"n.name, c.name, {COMMENT}", cells.format("comment"), f"AND {COMMENT} != ''"
    ):
        found[student].by_hand[(notebook, cell), COMMENT] = comment
    columns = "notebook, grade_id, field, digest, value"
    for student, notebook, cell, column, digest, value in ours(columns, "set_aside"):
        found[student].set_aside[(notebook, cell), column, digest] = value
    for student, work, value in ours("work, value", "whole_mark"):
        found[student].whole_marks[work] = value
    columns = "digests, status, notes, doubted, stamp, lab_digest, timestamp, marks"
    for student, digests, *values in ours(columns, "result", "CROSS JOIN student ON id = student"):
        found[student].digests = {(row[0], row[1]): row[2] for row in json.loads(digests)}
        # Of work that plain nbgrader graded, we have the digests alone.
        found[student].saved = _saved(*values) if values[0] else None
    return found


def give(sql: sqlite3.Connection, work_id: str, cell: str, column: str, value: float | str) -> None:
    """Enter a person's mark or comment on one cell of a submitted notebook."""
    table, more = ("grade", ", needs_manual_grade = 0") if column == MARK else ("comment", "")
    sql.execute(
        f"""UPDATE {table} SET {column} = ?{more} WHERE notebook_id = ?
        AND (SELECT name FROM base_cell WHERE id = cell_id) = ?""",
        (value, work_id, cell),
    )


def _saved(*values: Any) -> Saved:
    status, notes, doubted, stamp, lab_digest, timestamp, marks = values
    marks = json.loads(marks)
    return Saved(
        Status(status),
        json.loads(notes),
        bool(doubted),
        stamp,
        lab_digest,
        to_time(timestamp),
        {(row[0], row[1]): Mark(row[3], *map(tuple, row[4:])) for row in marks},
        {(row[0], row[1]): row[2] for row in marks},
    )
