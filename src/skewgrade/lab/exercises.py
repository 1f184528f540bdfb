"""An exercise: a test, the answers that it is for, and the names that those define."""

from collections.abc import Sequence
from itertools import takewhile

from skewgrade.core.code import binds, reads, statements
from skewgrade.core.model import Master, MasterCell, Role


def asked_for(master: Master, index: int) -> set[str]:
    """The names that an answer cell is there to define."""
    defined = {
        name
        for statement in statements(master.cells[index].solution) or ()
        if not statement.is_import
        for name in statement.binds | statement.alters
    }
    for cell in master.cells[index + 1 :]:
        if cell.role is Role.TEST:
            tested = defined & reads("\n".join(cell.probes) or cell.solution)
            if tested:
                return tested
    return defined & binds(master.cells[index].solution)


def tested(test: MasterCell, cells: Sequence[MasterCell]) -> list[str]:
    """The answer that a test is named after, or else the run of answers above it."""
    named = str(test.grade_id).removeprefix("test-")
    if any(cell.is_students and cell.grade_id == named for cell in cells):
        return [named]
    run: list[str] = []
    ended = False
    for cell in takewhile(lambda cell: cell.id != test.id, cells):
        if cell.is_students and cell.cell_type == "code":
            run, ended = [*(() if ended else run), str(cell.grade_id)], False
        ended = ended or cell.role is Role.TEST
    return run
