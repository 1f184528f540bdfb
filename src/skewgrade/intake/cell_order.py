"""The master's order, with each of the student's own cells in its place."""

from dataclasses import replace

from skewgrade.core import code
from skewgrade.core.model import Master, Role
from skewgrade.intake.notebook_file import Cell
from skewgrade.intake.recognise import in_order
from skewgrade.intake.repair_notes import Notes, Repair


def arrange(master: Master, cells: list[Cell], notes: Notes) -> list[Cell]:
    """One cell for each of the master's, and the own cells among them."""
    anchors = in_order(cells)
    fixed = {cell.label for cell in anchors}
    holders = {cell.label: cell for cell in cells if cell.label is not None}
    following: dict[int, list[Cell]] = {index: [] for index in range(-1, len(master.cells))}
    place, moved = -1, None
    for cell in cells:
        if cell.label is not None and cell in anchors:
            place, moved = cell.label, None
        elif cell.label is not None:
            moved = cell.label
            notes.add(Repair.MOVED, master.cells[moved])
        else:
            goes_along = moved is not None and _goes_with(master, holders[moved], cell)
            after = moved if moved is not None and goes_along else place
            # It may use what a deleted or moved given cell defines.
            while after + 1 < len(master.cells) and after + 1 not in fixed:
                if master.cells[after + 1].role is not Role.GIVEN:
                    break
                after += 1
            following[after].append(cell)
    result = following[-1]
    for index, original in enumerate(master.cells):
        blank = Cell(original.cell_type, original.source, as_released=True, label=index)
        result += [holders.get(index, blank), *following[index]]
    if len(anchors) < len(holders):
        _supply(master, cells, result)
    return result


def _goes_with(master: Master, moved: Cell, own: Cell) -> bool:
    """Whether an own cell builds on the moved cell above it."""
    if own.kind != "code":
        return moved.label is not None and master.cells[moved.label].role is Role.WRITTEN
    return bool(code.binds(_source(master, moved)) & code.reads(own.source))


def _supply(master: Master, handed_in: list[Cell], result: list[Cell]) -> None:
    """Bring up what an answer or a test had above it as handed in, needs, and now has below."""
    for position, cell in enumerate(handed_in):
        if cell.label is None or master.cells[cell.label].role not in (Role.ANSWER, Role.TEST):
            continue
        original = master.cells[cell.label]
        here = result.index(cell)
        above = set(result[:here])
        defined = {name for each in above for name in code.binds(_source(master, each))}
        if original.role is Role.TEST:
            needed = code.reads("\n".join(original.probes) or original.solution) - defined
        else:
            needed = code.reads(cell.source)
        brought: list[Cell] = []
        for earlier in reversed(handed_in[:position]):
            source = _source(master, earlier)
            wanted = needed if earlier.label is None or earlier in above else needed - defined
            if not code.writes(source) & wanted and not (wanted and "*" in code.binds(source)):
                continue
            needed = (needed - code.binds(source)) | code.reads(source)
            if earlier in above:
                continue
            if earlier.label is None:
                result.remove(earlier)
                brought.append(earlier)
            else:  # The master's cell keeps its place, so a copy does the work here.
                brought.append(replace(earlier, kind="code", source=source, label=None))
        result[here:here] = reversed(brought)


def _source(master: Master, cell: Cell) -> str:
    """The code that will run for this cell."""
    if cell.label is None:
        return cell.source if cell.kind == "code" else ""
    original = master.cells[cell.label]
    if original.cell_type != "code":
        return ""
    return cell.source if original.is_students else original.source
