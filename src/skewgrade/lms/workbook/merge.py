"""Taking a marker's entries into the gradebook, without losing what was given there meanwhile."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Lab, Place, Role
from skewgrade.gradebook.history import Changes
from skewgrade.gradebook.rows import COMMENT, MARK
from skewgrade.gradebook.written_answers import Answer, WrittenAnswers, give
from skewgrade.lms.workbook import row_keys
from skewgrade.lms.workbook.entries import Entry


@dataclass
class Tally:
    given: Counter[str] = field(default_factory=Counter)
    """How many marks and comments changed, by column."""
    replaced: int = 0
    """How many of those took the place of another."""
    kept: int = 0
    """How many the marker left as they were, and were since changed in the gradebook."""
    unmarked: set[tuple[str, Place]] = field(default_factory=set)
    """The answers that await a mark afterwards, by student and question."""
    refusals: list[str] = field(default_factory=list)


def merge(
    lab: Lab, changes: Changes, path: Path, entries: Sequence[Entry], overwrite: bool = False
) -> Tally:
    questions = lab.having(Role.WRITTEN).items()
    points = {row_keys.of_question(lab.name, place): cell.points for place, cell in questions}
    asked = {entry.key.question for entry in entries if entry.key}
    if asked and asked.isdisjoint(points):
        raise SkewgradeError(f"{path} holds no question of {lab.name}. Is it for another lab?")
    answers = {
        (
            row_keys.of_student(row_keys.of_question(lab.name, a.place), a.student),
            row_keys.short(a.digest),
        ): a
        for a in WrittenAnswers.to_change(changes).answers
    }
    clashing, file = _clashing(entries), str(path.resolve())
    tally = Tally()
    tally.unmarked = {(a.student, a.place) for a in answers.values() if a.given[MARK] is None}
    for entry in entries:
        key, mark = entry.key, float(entry.values.get(MARK, 0))
        if entry.fault or key is None:
            faults = [entry.fault]
        elif key.question not in points:
            faults = [f"{lab.name} no longer has this question"]
        elif not 0 <= mark <= points[key.question]:
            faults = [f"the mark {mark:g} is not between 0 and {points[key.question]:g}"]
        elif entry.where in clashing:
            faults = ["a copy of this row says otherwise. Delete one of them"]
        else:
            workbook = row_keys.short(key.export, file)
            causes: Counter[str] = Counter()
            for student in key.students:
                if answer := answers.get((student, key.answer)):
                    causes.update(_give(changes, answer, entry, key, workbook, overwrite, tally))
                else:
                    causes["the answer has changed since the export. Export again to mark it"] += 1
            many = len(key.students)
            faults = [
                f"for {count} of its {many} students, {cause}" if count < many else cause
                for cause, count in causes.items()
            ]
        tally.refusals += [f"{entry.where}: {fault}." for fault in faults]
    changes.record(f"Imported the workbook {path.name}")
    return tally


def _give(
    changes: Changes,
    answer: Answer,
    entry: Entry,
    key: row_keys.RowKey,
    workbook: str,
    overwrite: bool,
    tally: Tally,
) -> list[str]:
    """Give one student a row's mark and comment, or neither. Returns why not."""
    new, clashes = {}, []
    for column, value in entry.values.items():
        present = answer.given[column]
        # What this workbook last knew: a change on one side alone wins.
        known = key.mark if column == MARK else key.comment
        if (column, workbook) in answer.imported:
            known = row_keys.of_value(answer.imported[column, workbook])
        if row_keys.of_value(value) == row_keys.of_value(present):
            continue
        if row_keys.of_value(value) == known:
            tally.kept += 1
        elif row_keys.of_value(present) == known or overwrite:
            new[column] = value
        else:
            what = "comment" if column == COMMENT else "mark"
            to = f" to {present:g}" if column == MARK and present is not None else ""
            clashes.append(f"the {what} in the gradebook was changed{to}")
    if clashes:
        advice = "Export again to see it, or replace it with --overwrite"
        return [f"{', and '.join(clashes)} since the export. {advice}"]
    for column, value in new.items():
        give(changes, answer, column, value, workbook)
        tally.given[column] += 1
        tally.replaced += answer.given[column] is not None
    if MARK in new:
        tally.unmarked.discard((answer.student, answer.place))
    return []


def _clashing(entries: Sequence[Entry]) -> set[str]:
    """The rows that give one answer different marks or comments."""
    said: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.key and not entry.fault:
            for student, column in product(entry.key.students, entry.values):
                said[student, entry.key.answer, column].append(entry)
    return {
        entry.where
        for (_, _, column), rivals in said.items()
        if len({entry.values[column] for entry in rivals}) > 1
        for entry in rivals
    }
