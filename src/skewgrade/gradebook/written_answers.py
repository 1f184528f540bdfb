"""Written answers with the marks that they have, for marking outside formgrader."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from skewgrade.core.model import Place
from skewgrade.gradebook import aliases, bulk
from skewgrade.gradebook.connection import Sql
from skewgrade.gradebook.marked_answers import Written
from skewgrade.gradebook.rows import COMMENT, MARK


@dataclass(frozen=True)
class Answer:
    student: str
    place: Place
    digest: str
    written: Written
    work_id: str
    """The id by which formgrader shows the notebook, without naming its student."""
    given: dict[str, Any]
    """The mark and the comment, by column. None where there is none."""
    imported: dict[tuple[str, str], Any]
    """What a workbook last gave, by column and workbook."""


class WrittenAnswers:
    """A lab's written answers, for one transaction, so that they stay true while marked."""

    def __init__(self, sql: Sql, lab: str) -> None:
        self._sql, self._lab = sql, lab
        found = bulk.read(sql, lab)
        self.unseen = sum(bool(each.submission_id and not each.own) for each in found.values())
        """How many submissions another program graded, so that we lack their answers."""
        imported: dict[tuple[str, Place], dict[tuple[str, str], Any]] = defaultdict(dict)
        for student, notebook, cell, column, workbook, value in sql.execute(
            """SELECT student, notebook, grade_id, field, workbook, value
            FROM skewgrade_imported WHERE lab = ?""",
            (lab,),
        ):
            imported[student, (notebook, cell)][column, workbook] = value
        self.answers: list[Answer] = []
        query = "SELECT student, written FROM skewgrade_result WHERE lab = ? ORDER BY student"
        for alias, written in sql.execute(query, (lab,)):
            each = found[alias]
            if not each.own:
                continue
            for notebook, cell, *content in json.loads(written):
                if (place := (notebook, cell)) in each.automatic:
                    self.answers.append(
                        Answer(
                            student=aliases.shown(alias),
                            place=place,
                            digest=each.digests[place],
                            written=Written(*content),
                            work_id=each.notebooks[notebook].id,
                            given={
                                name: each.by_hand.get((place, name)) for name in (MARK, COMMENT)
                            },
                            imported=imported.get((alias, place), {}),
                        )
                    )

    def give(self, answer: Answer, column: str, value: float | str, workbook: str) -> None:
        bulk.give(self._sql, answer.work_id, answer.place[1], column, value)
        alias = aliases.stored(self._sql, answer.student)
        self._sql.execute(
            "INSERT OR REPLACE INTO skewgrade_imported VALUES (?, ?, ?, ?, ?, ?, ?)",
            (self._lab, alias, *answer.place, column, workbook, value),
        )
