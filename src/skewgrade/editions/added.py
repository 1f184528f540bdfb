"""Exercises that the lab gained after a student got it. They are set apart, and cost nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from skewgrade import intake
from skewgrade.files import cell_digest
from skewgrade.intake.rebuild import blank
from skewgrade.intake.recognise import is_numbered
from skewgrade.lab.releases import Release
from skewgrade.model import Lab, Limits, Master, MasterCell, Role, Submission, Work, WorkCell
from skewgrade.record.answers import tested


def read(lab: Lab, known: list[Release], student: str, folder: Path, limits: Limits) -> Submission:
    """As `intake.read`, but nothing of the student's is taken for an answer to a later question."""
    submission = intake.read(lab, student, folder, limits)
    added = {work.master.name: _added(work, known) for work in submission.notebooks}
    if all(cell.role is Role.GIVEN for cells in added.values() for cell in cells):
        return submission
    as_had = (
        replace(master, cells=tuple(c for c in master.cells if c not in added[master.name]))
        for master in lab.notebooks
    )
    shorter = replace(lab, notebooks=tuple(master for master in as_had if master.cells))
    again = intake.read(shorter, student, folder, limits)
    if not again.notebooks:
        return submission
    works = {work.master.name: work for work in again.notebooks}
    notebooks = (
        replace(
            transplant(works.get(master.name) or blank(master), master),
            lacked=frozenset(_lacked(master, added[master.name])),
        )
        for master in lab.notebooks
    )
    return replace(again, notebooks=tuple(notebooks))


def transplant(work: Work, master: Master) -> Work:
    """The same answers and own cells, on another version of their notebook."""
    theirs = {cell.id: cell for cell in work.cells if cell.master}
    own: dict[str | None, list[WorkCell]] = {None: [], **{cell.id: [] for cell in master.cells}}
    above = None
    for cell in work.cells:
        if cell.master is None:
            own[above].append(cell)
        elif cell.id in own:
            above = cell.id
    cells, waiting = [], own[None]
    for original in master.cells:
        # The student's code may need a given cell that is new. Their prose stays with its answer.
        is_passed = original.role is Role.GIVEN and original.id not in theirs
        while waiting and not (is_passed and waiting[0].cell_type == "code"):
            cells.append(waiting.pop(0))
        fresh = WorkCell(original.id, original.cell_type, original.source, original)
        mine = theirs.get(original.id, fresh)
        source = mine.source if original.is_students else original.source
        cells.append(replace(mine, master=original, source=source))
        waiting += own[original.id]
    return replace(work, master=master, cells=(*cells, *waiting))


def _added(work: Work, known: list[Release]) -> list[MasterCell]:
    """The master's cells that the student's release did not have."""
    origin, master = work.origin, work.master
    if not origin.digests:  # This notebook of the lab's was not handed in.
        return list(master.cells) * any(master.name not in each.notebooks for each in known)

    def is_absent(cell: MasterCell) -> bool:
        # An id that was made by numbering moves to another cell when one is added.
        if not is_numbered(cell.id) and (cell.id in origin.names or cell.id in origin.recorded):
            return False
        if cell.role is Role.GIVEN:
            return cell_digest(cell.source) not in origin.digests
        return cell.grade_id not in origin.names

    if all(is_absent(cell) for cell in master.cells if cell.role is not Role.GIVEN):
        return []  # It has lost its metadata, or was written afresh.
    if origin.recorded and not any(is_numbered(cell.id) for cell in master.cells):
        return list(filter(is_absent, master.cells))
    # With no list to go by, a question that is gone together with its text or its test may be new.
    runs = (list(run) for absent, run in groupby(master.cells, is_absent) if absent)
    return [c for run in runs if run[1:] and any(c.is_students for c in run) for c in run]


def _lacked(master: Master, added: list[MasterCell]) -> Iterator[str]:
    """The cells whose marks the student could not earn. A new test of an old answer is not one."""
    questions = {cell.grade_id for cell in added if cell.is_students}
    for cell in master.cells:
        if cell.role is Role.TEST:
            answers = tested(cell, master.cells)
            if questions.intersection(answers) or (cell in added and not answers):
                yield cell.id
        elif cell.is_graded and cell in added:
            yield cell.id
