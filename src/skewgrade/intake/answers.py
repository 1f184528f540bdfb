"""Finding the one cell that holds each answer, among copies and the student's own cells."""

from skewgrade.intake import code
from skewgrade.intake.notebook import Cell
from skewgrade.intake.notes import Doubt, Notes, Repair
from skewgrade.intake.recognise import in_order, squeeze
from skewgrade.model import Master, MasterCell, Role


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
        _join(distinct, chosen, cells)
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
    return bool(code.writes(copy.source) & code.asked_for(master, index))


def adopt(master: Master, index: int, cells: list[Cell], notes: Notes) -> None:
    """Where an answer cell is absent or untouched, look for its answer in the student's own."""
    original = master.cells[index]
    holder = next((cell for cell in cells if cell.label == index), None)
    is_code = original.role is Role.ANSWER and original.cell_type == "code"
    if holder and is_worked(holder, original) and (holder.kind == "code" or not is_code):
        return
    if all(cell.label is not None for cell in cells):
        return
    find = _find_code if is_code else _find_written
    found = find(master, index, holder, cells, notes)
    if not found:
        return
    if holder and is_worked(holder, original):
        holder.label = None
    elif holder:
        cells.remove(holder)
    _join(found, found[-1], cells)
    found[-1].label = index
    found[-1].grading = original.metadata.get("nbgrader", {})
    notes.add(Repair.ADOPTED, original)


def _find_code(
    master: Master, index: int, holder: Cell | None, cells: list[Cell], notes: Notes
) -> list[Cell]:
    asked = code.asked_for(master, index)
    beside = _between(cells, index, holder, set(range(len(master.cells))))
    answers = {i for i, cell in enumerate(master.cells) if cell.is_students}
    nearby = _between(cells, index, None, answers)
    below = cells[cells.index(nearby[-1]) :] if nearby else _between(cells, index, None, {0})

    def fitting(group: list[Cell], defines: bool = True) -> list[Cell]:
        names = code.binds if defines else code.writes
        own = [cell for cell in group if cell.label is None and cell.kind == "code"]
        return [cell for cell in own if names(cell.source) & asked]

    if found := fitting(beside) or fitting(beside, defines=False):
        return found[-1:]
    if holder and is_worked(holder, master.cells[index]):
        return []
    texts = [cell for cell in beside if code.binds(code.unfenced(cell.source)) & asked]
    if found := texts or fitting(nearby):
        return found[-1:]
    # A name that the lab uses twice says nothing about which exercise a distant cell answers.
    asked -= {name for other in answers - {index} for name in code.asked_for(master, other)}
    if found := fitting(below):
        notes.add(Doubt.WHICH, master.cells[index])
        return found[-1:]
    # It defines the wrong name or is not valid Python, but it stands where the answer was.
    others = {name for other in answers - {index} for name in code.asked_for(master, other)}
    rest = [cell for cell in beside if cell.kind == "code" and not code.binds(cell.source) & others]
    return [] if holder else rest[-1:]


def _find_written(
    master: Master, index: int, holder: Cell | None, cells: list[Cell], notes: Notes
) -> list[Cell]:
    original = master.cells[index]
    beside = _between(cells, index, holder, set(range(len(master.cells))))
    if holder and index and master.cells[index - 1].is_students:
        beside = [cell for cell in beside if cells.index(cell) > cells.index(holder)] or beside
    wants_code = original.cell_type == "code"
    found = [cell for cell in beside if (cell.kind == "code") == wants_code]
    if not wants_code:  # Prose that was typed in a code cell, bare or as comments.
        found = found or [cell for cell in beside if not code.statements(cell.source)]
    if not found or holder:
        return found
    # With the questions gone too, several answers may lie side by side.
    present = {cell.label for cell in in_order(cells)}
    labelled = {cell.label for cell in cells}
    rivals = 0
    for later in range(index + 1, len(master.cells)):
        if later in present:
            break
        rivals += master.cells[later].role is Role.WRITTEN and later not in labelled
    if rivals:
        notes.add(Doubt.WHICH, original)
    return found[: max(1, len(found) - rivals)]


def _between(cells: list[Cell], index: int, holder: Cell | None, fences: set[int]) -> list[Cell]:
    """The student's own cells between the nearest fences above and below an answer's place."""
    anchors = in_order(cells)
    if holder and holder not in anchors:
        marks = [at for at, cell in enumerate(cells) if cell.label is not None]
        here = cells.index(holder)
        above, below = [at for at in marks if at < here], [at for at in marks if at > here]
    else:
        posts = [(at, c.label) for at, c in enumerate(cells) if c in anchors and c.label in fences]
        above = [at for at, label in posts if label is not None and label < index]
        below = [at for at, label in posts if label is not None and label > index]
    span = cells[max(above, default=-1) + 1 : min(below, default=len(cells))]
    return [cell for cell in span if cell.label is None]


def _join(parts: list[Cell], into: Cell, cells: list[Cell]) -> None:
    into.attachments = {name: data for part in parts for name, data in part.attachments.items()}
    into.source = "\n\n".join(part.source for part in parts)
    cells[:] = [cell for cell in cells if cell is into or cell not in parts]
