"""Finding the one cell that holds each answer, among its copies and halves."""

from skewgrade.core import code
from skewgrade.core.model import Master, MasterCell, Role
from skewgrade.intake.notebook_file import Cell
from skewgrade.intake.recognise import squeeze
from skewgrade.intake.repair_notes import Doubt, Notes, Repair
from skewgrade.lab.exercises import asked_for


def is_worked(cell: Cell, original: MasterCell) -> bool:
    """Whether it says anything that its release did not."""
    lines = {line.strip() for line in cell.source.split("\n")}
    new = lines - {line.strip() for line in original.source.split("\n")} - {""}
    if original.role is Role.ANSWER and original.cell_type == "code":
        new = {line for line in new if not line.startswith("#")}
    return bool(new) and not cell.as_released


def settle(master: Master, index: int, cells: list[Cell], notes: Notes) -> None:
    """Leave one cell with this label. Others are dropped, joined to it, or become own cells."""
    original = master.cells[index]
    claimants = [cell for cell in cells if cell.label == index]
    if len(claimants) < 2:
        return
    worked = [cell for cell in claimants if is_worked(cell, original)]
    # A copy that was turned into text was set aside on purpose.
    live = [cell for cell in worked if cell.kind == "code" or original.cell_type != "code"]
    live = (
        live or worked[-1:] or [next((c for c in claimants if c.id == original.id), claimants[0])]
    )
    end = cells.index(live[0]) + 1
    while end < len(cells) and not _closes(master, index, cells[end]):
        end += 1
    near = [cell for cell in live if cells.index(cell) < end]
    distinct = list({squeeze(cell.source): cell for cell in near}.values())
    chosen = near[-1]
    for cell in claimants:
        if cell is chosen:
            continue
        is_repeat = squeeze(cell.source) == squeeze(chosen.source)
        if cell not in worked or is_repeat or (cell in near and cell not in distinct):
            cells.remove(cell)
            continue
        cell.label, cell.grading = None, {}
        if cell in live and cell not in near and _is_rival(master, index, cell):
            notes.add(Doubt.WHICH if original.role is Role.WRITTEN else Doubt.AFTER_TEST, original)
    if len(distinct) == 1:
        notes.add(Repair.COPIED, original)
    elif original.role is Role.WRITTEN:
        join(distinct, chosen, cells)
        notes.add(Repair.JOINED, original)
    else:
        notes.add(Repair.SEVERAL, original)


def _closes(master: Master, index: int, cell: Cell) -> bool:
    """Whether this cell, met below an answer, ends the exercise."""
    if cell.label is None or cell.label == index:
        return False
    other = master.cells[cell.label]
    return master.cells[index].role is Role.WRITTEN or other.role is not Role.GIVEN


def _is_rival(master: Master, index: int, copy: Cell) -> bool:
    """Whether a copy further down tries the same exercise again, rather than another."""
    if master.cells[index].role is Role.WRITTEN:
        return True
    return bool(code.writes(copy.source) & asked_for(master, index))


def join(parts: list[Cell], into: Cell, cells: list[Cell]) -> None:
    into.attachments = {name: data for part in parts for name, data in part.attachments.items()}
    into.source = "\n\n".join(dict.fromkeys(part.source for part in parts))
    cells[:] = [cell for cell in cells if cell is into or cell not in parts]
