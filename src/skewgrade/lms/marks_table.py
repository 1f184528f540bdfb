"""The full table of a lab's marks."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence

from skewgrade.core.model import Lab, Place, Result

Field = str | float | None

_FIRST = ("student_id", "status", "score", "max_score", "notes", "first_name", "last_name", "email")
_LAST = ("submitted", "hours_late", "late_penalty", "final")


def headings(lab: Lab) -> dict[Place, str]:
    """The heading of each graded cell's column: its grade id, with its notebook if need be."""
    places = [place for place, cell in lab.cells.items() if cell.is_graded]
    uses = Counter([*_FIRST, *_LAST, *(name for _, name in places)])
    return {place: place[1] if uses[place[1]] == 1 else "/".join(place) for place in places}


def table(lab: Lab, results: Sequence[Result]) -> list[list[Field]]:
    rows: list[list[Field]] = [[*_FIRST, *headings(lab).values(), *_LAST]]
    for result in results:
        student, score, time = result.student, result.score, result.timestamp
        rows.append(
            [
                *(student.id, result.status, score, result.max_score, " ".join(result.notes)),
                *(student.first_name, student.last_name, student.email),
                *(mark.score for mark in result.marks),
                f"{time:%Y-%m-%d %H:%M:%S} UTC" if time else None,
                result.seconds_late / 3600 if time else None,
                None if score is None else result.penalty,
                "no" if result.held else "yes",
            ]
        )
    return rows


def as_csv(rows: Iterable[Sequence[Field]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_spell(cell) for cell in row] for row in rows)
    return text.getvalue()


def _spell(cell: Field) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        # A spreadsheet runs what begins so as a formula, quoted or not.
        formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
        return f"'{cell}" if formula else cell
    return f"{round(cell, 6) + 0:.6f}".rstrip("0").rstrip(".")
