"""The answers that wait for a marker: equal ones as one, and alike ones side by side."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from skewgrade.core.files import digest
from skewgrade.core.model import Lab, Place, Role
from skewgrade.gradebook import bulk
from skewgrade.gradebook.connection import Sql
from skewgrade.gradebook.marked_answers import BLANK, Written
from skewgrade.grading import likeness


@dataclass
class Group:
    """Students whose answers to a question are the same, so that one mark serves for all."""

    key: str
    digest: str
    text: str
    is_prose: bool
    """Whether the text is all that there is to see."""
    students: list[str] = field(default_factory=list)


def signature(sql: Sql, lab: str) -> str:
    """A digest that changes whenever any of the lab's work is graded anew."""
    query = "SELECT group_concat(student || ifnull(stamp, '')) FROM skewgrade_result WHERE lab = ?"
    return digest(sql.execute(query, (lab,)).fetchone())


def groups(sql: Sql, lab: Lab) -> dict[Place, list[Group]]:
    """Each question's groups, in the order in which to mark them."""
    found: dict[Place, dict[str, Group]] = {place: {} for place in lab.questions}
    everyone, code = bulk.read(sql, lab.name), list(lab.having(Role.ANSWER))
    query = "SELECT student, written FROM skewgrade_result WHERE lab = ? ORDER BY student"
    for student, stored in sql.execute(query, (lab.name,)):
        rows = everyone[student]
        written = {(row[0], row[1]): Written(*row[2:]) for row in json.loads(stored or "[]")}
        for place in found if rows.own else ():
            if rows.automatic.get(place, 0) is not None:
                continue
            answer, (text, has_more) = rows.digests[place], written.get(place, ("", True))
            # Equal code shows equal outputs only after equal code above it. And a blank answer
            # that waits for a person may stand elsewhere in its notebook.
            rest = [rows.digests.get(each) for each in code if has_more]
            key = digest(answer, rest, student if answer == BLANK else "")[:16]
            group = found[place].setdefault(key, Group(key, answer, text, not has_more))
            group.students.append(student)
    return {place: _ordered(list(by_key.values())) for place, by_key in found.items()}


def _ordered(groups: list[Group]) -> list[Group]:
    groups.sort(key=lambda group: group.key)  # So that the order says nothing of who wrote what.
    return [groups[at] for at in likeness.in_order([group.text for group in groups])]


def means(
    sql: Sql, lab: str, place: Place, marks: Mapping[str, float | None]
) -> dict[str, tuple[int, float]]:
    """How many of a question's present `marks` each marker gave, and their mean."""
    query = """SELECT student, score, marker FROM skewgrade_ticks
        WHERE (lab, notebook, grade_id) = (?, ?, ?) ORDER BY rowid"""
    givers = {
        s: who for s, score, who in sql.execute(query, (lab, *place)) if marks.get(s) == score
    }
    given = defaultdict(list)
    for student, score in marks.items():
        if score is not None:
            given[givers.get(student, "")].append(score)
    return {who: (len(scores), fmean(scores)) for who, scores in sorted(given.items())}
