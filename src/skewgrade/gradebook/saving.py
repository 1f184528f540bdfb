"""Writing one student's automatic marks, inside the caller's transaction."""

import json
import math
import sqlite3

from skewgrade.core.model import Graded, GradedWork, Lab, MasterCell, Role, Status
from skewgrade.gradebook import marked_answers, structure
from skewgrade.gradebook.database import row_id
from skewgrade.gradebook.rows import COMMENT, EXTRA_CREDIT, MARK, ByHand, Place, Rows, SetAside
from skewgrade.gradebook.schema import from_duration, from_time

Row = tuple[object, ...]


class Saver:
    def __init__(self, sql: sqlite3.Connection, lab: Lab, ids: dict[structure.Part, str]) -> None:
        self.sql, self.lab, self.ids = sql, lab, ids
        self.assignment_id = structure.assignment_id(sql, lab.name)
        self.cells: dict[Place, MasterCell] = {
            (master.name, str(cell.grade_id)): cell
            for master in lab.notebooks
            for cell in master.cells
            if cell.role is not Role.GIVEN
        }
        self.columns = {
            place: [name for kind in structure.KINDS[cell.role] for name in structure.COLUMNS[kind]]
            for place, cell in self.cells.items()
        }

    def save(self, graded: Graded, rows: Rows) -> None:
        """`rows` must have been read in this same transaction."""
        notebooks = graded.notebooks if graded.status.has_score else ()
        now = {k: v for each in notebooks for k, v in marked_answers.digests(each.work).items()}
        before = dict(rows.digests)
        if rows.saved is None and rows.timestamp and rows.timestamp == graded.timestamp:
            before |= now  # The very submission that plain nbgrader graded.
        if same_work := bool(now) and self._same_answers(before, now):
            # The instructor may have changed which answers a test is for. The student has not.
            before |= {place: now[place] for place in before if self._role(place) is Role.TEST}
        by_hand, aside, trusted = marked_answers.carry_over(
            rows.by_hand, rows.set_aside, before, now, self.columns
        )
        doubted = (trusted and rows.timestamp != graded.timestamp) or bool(
            rows.saved and rows.saved.doubted and rows.flagged
        )
        # Full marks must not become part marks because the question has gained points.
        then = rows.saved.points if rows.saved else {}
        doubted |= any(
            column == MARK and self.cells[place].points > then.get(place, math.inf)
            for place, column in by_hand
        )
        self.sql.execute("INSERT OR IGNORE INTO student (id) VALUES (?)", (graded.student,))
        self._set_aside(graded.student, aside)
        self._result(graded, notebooks, now, doubted)
        if not graded.status.has_score:
            self._remove(graded.student, rows)
            return
        submission_id = rows.submission_id or row_id(self.lab.name, "for", graded.student)
        self.sql.execute(
            """INSERT INTO submitted_assignment (id, assignment_id, student_id, timestamp)
            VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET timestamp = excluded.timestamp""",
            (submission_id, self.assignment_id, graded.student, from_time(graded.timestamp)),
        )
        # A cell that the lab has gained or lost is no change in the student's work.
        changed = {place for place in now if before.get(place, now[place]) != now[place]}
        flag = True if doubted else _flag(graded, rows, same_work and not changed)
        for each in notebooks:
            name = each.work.master.name
            old = rows.notebooks.get(name)
            work_id = old.id if old else row_id(submission_id, name)
            flagged = (old.flagged if old else rows.flagged) if flag is None else flag
            self.sql.execute(
                """INSERT INTO submitted_notebook (id, assignment_id, notebook_id, flagged)
                VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET flagged = excluded.flagged""",
                (work_id, submission_id, self.ids[structure.NOTEBOOK, name, ""], flagged),
            )
            self._cells(each, work_id, by_hand, now, changed)

    def _role(self, place: Place) -> Role | None:
        return self.cells[place].role if place in self.cells else None

    def _same_answers(self, before: dict[Place, str], now: dict[Place, str]) -> bool:
        return all(
            before.get(place, marked_answers.BLANK) == now[place]
            for place, cell in self.cells.items()
            if cell.is_students
        )

    def _cells(
        self,
        each: GradedWork,
        work_id: str,
        hand: ByHand,
        now: dict[Place, str],
        changed: set[Place],
    ) -> None:
        grades: list[Row] = []
        comments: list[Row] = []
        for cell in each.work.master.cells:
            place = (each.work.master.name, str(cell.grade_id))
            for kind in structure.KINDS[cell.role]:
                cell_id = self.ids[kind, *place]
                # A new answer gets new rows, so a page that shows the old one cannot mark it.
                ids = (row_id(work_id, cell_id, now[place]), work_id, cell_id)
                for table in ("grade", "comment") if place in changed else ():
                    query = f"DELETE FROM {table} WHERE notebook_id = ? AND cell_id = ?"
                    self.sql.execute(query, (work_id, cell_id))
                if MARK in structure.COLUMNS[kind]:
                    score, mark = each.marks[place[1]].score, hand.get((place, MARK))
                    to_do = score is None if mark is None else mark > cell.points
                    grades.append((*ids, score, mark, hand.get((place, EXTRA_CREDIT)), to_do))
                if COMMENT in structure.COLUMNS[kind]:
                    blank = cell.is_students and now[place] == marked_answers.BLANK
                    automatic = "No response." if blank else None
                    comments.append((*ids, automatic, hand.get((place, COMMENT))))
        self._upsert("grade", ("auto_score", MARK, EXTRA_CREDIT, "needs_manual_grade"), grades)
        self._upsert("comment", ("auto_comment", COMMENT), comments)

    def _upsert(self, table: str, columns: tuple[str, ...], values: list[Row]) -> None:
        self.sql.executemany(
            f"""INSERT INTO {table} (id, notebook_id, cell_id, {", ".join(columns)})
            VALUES (?, ?, ?{", ?" * len(columns)}) ON CONFLICT (cell_id, notebook_id)
            DO UPDATE SET {", ".join(f"{column} = excluded.{column}" for column in columns)}""",
            values,
        )

    def _result(
        self, graded: Graded, works: tuple[GradedWork, ...], now: dict[Place, str], doubted: bool
    ) -> None:
        marks, written = [], []
        for each in works:
            for name, mark in each.marks.items():
                place = (each.work.master.name, name)
                told = (mark.hints, mark.mistakes, mark.unexplained)
                marks.append((*place, self.cells[place].points, mark.score, *told))
            written += [
                (*place, *text) for place, text in marked_answers.written(each.work).items()
            ]
        digests = [(*place, digest) for place, digest in now.items()]
        self.sql.execute(
            "INSERT OR REPLACE INTO skewgrade_result VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(self.lab.name, graded.student, graded.status, json.dumps(graded.notes), doubted),
                *(graded.stamp, self.lab.digest, from_time(graded.timestamp)),
                *map(json.dumps, (marks, digests, written)),
            ),
        )

    def _set_aside(self, student: str, aside: SetAside) -> None:
        whose = (self.lab.name, student)
        self.sql.execute("DELETE FROM skewgrade_set_aside WHERE lab = ? AND student = ?", whose)
        self.sql.executemany(
            "INSERT INTO skewgrade_set_aside VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(*whose, *place, *rest, value) for (place, *rest), value in aside.items()],
        )

    def _remove(self, student: str, rows: Rows) -> None:
        """nbgrader scores any submission that it has a row for, so leave it none."""
        if rows.extension:
            self.sql.execute(
                "INSERT OR REPLACE INTO skewgrade_extension VALUES (?, ?, ?)",
                (self.lab.name, student, from_duration(rows.extension)),
            )
        for notebook in rows.notebooks.values():
            self.sql.execute("DELETE FROM grade WHERE notebook_id = ?", (notebook.id,))
            self.sql.execute("DELETE FROM comment WHERE notebook_id = ?", (notebook.id,))
            self.sql.execute("DELETE FROM submitted_notebook WHERE id = ?", (notebook.id,))
        self.sql.execute("DELETE FROM submitted_assignment WHERE id = ?", (rows.submission_id,))


def _flag(graded: Graded, rows: Rows, same_work: bool) -> bool | None:
    """Whether to flag the work in formgrader, or None to leave the flag as a person has it."""
    saved = rows.own
    was_review = rows.saved is not None and rows.saved.status is Status.REVIEW
    if graded.status is not Status.REVIEW:
        return False if was_review else None
    seen = was_review and same_work and saved is not None and tuple(saved.notes) == graded.notes
    return None if seen else True
