"""Which of a student's work a person's mark is for, and what becomes of it when that changes."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import NamedTuple

from skewgrade.core.files import digest
from skewgrade.core.model import Place, Role, Work, WorkCell
from skewgrade.gradebook.rows import ByHand, SetAside
from skewgrade.lab.exercises import answers_for

BLANK = "blank"
UNKNOWN = ""
"""The digest of an answer that we never saw, as in a gradebook that plain nbgrader filled."""


class Written(NamedTuple):
    """A written answer, as its marker is shown it."""

    text: str
    has_pictures: bool
    """Whether there is more to see than the text: attachments, or the output of code."""


def digests(work: Work) -> dict[Place, str]:
    """For each cell that takes a mark or a comment, a digest of the work that it is for."""
    found = {}
    answers = _answers(work)
    for cell in work.master.cells:
        if cell.role is Role.TEST:
            tested = answers_for(cell, work.master.cells)
            parts = [part for each in tested for part in answers[str(each.grade_id)]]
        elif cell.role is Role.TASK:  # The work for a task may stand anywhere.
            parts = [part for part in work.cells if _is_students(part)]
        elif cell.is_students:
            parts = answers[str(cell.grade_id)]
        else:
            continue
        content = [(_text(part), dict(part.attachments)) for part in parts]
        found[work.master.name, str(cell.grade_id)] = digest(content)[:20] if parts else BLANK
    return found


def written(work: Work) -> dict[Place, Written]:
    """The written answers that are not blank."""
    answers = _answers(work)
    return {
        (work.master.name, str(cell.grade_id)): Written(
            "\n\n".join(map(_text, parts)),
            any(part.attachments or part.cell_type == "code" for part in parts),
        )
        for cell in work.master.cells
        if cell.role is Role.WRITTEN and (parts := answers[str(cell.grade_id)])
    }


def carry_over(
    by_hand: ByHand,
    set_aside: SetAside,
    before: Mapping[Place, str],
    now: Mapping[Place, str],
    columns: Mapping[Place, Collection[str]],
) -> tuple[ByHand, SetAside, bool]:
    """What people gave that stands, what is set aside, and whether any stands on trust alone."""
    aside = set_aside | {
        (place, column, before.get(place, UNKNOWN)): value
        for (place, column), value in by_hand.items()
    }
    standing, trusted = {}, False
    for place, current in now.items():
        for column in columns[place]:
            if (place, column, UNKNOWN) in aside:
                aside[place, column, current] = aside.pop((place, column, UNKNOWN))
                trusted = True
            if (place, column, current) in aside:
                standing[place, column] = aside.pop((place, column, current))
    return standing, aside, trusted


def _answers(work: Work) -> dict[str, list[WorkCell]]:
    """The cells that make up each answer, by grade id. A blank answer has none."""
    found = {}
    for index, cell in enumerate(work.cells):
        if cell.master is not None and cell.master.is_students:
            added = [*takewhile(lambda other: other.master is None, work.cells[index + 1 :])]
            # Students answer beneath the cell instead of in it, and carry prose on in a new one.
            if not cell.is_untouched:
                prose = cell.master.role is Role.WRITTEN
                added = [more for more in added if prose and more.cell_type == "markdown"]
            parts = [part for part in (cell, *added) if _is_students(part)]
            found[str(cell.master.grade_id)] = parts
    return found


def _is_students(cell: WorkCell) -> bool:
    if cell.master is None:
        return bool(cell.source.strip())
    return cell.master.is_students and not cell.is_untouched


def _text(cell: WorkCell) -> str:
    """A cell's text without the white space that an editor may change."""
    return "\n".join(line.rstrip() for line in cell.source.strip().splitlines())
