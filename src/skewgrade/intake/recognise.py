"""Which of the master's cells each cell stands for: by id, then by content and position."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from skewgrade.core import code
from skewgrade.core.model import Master, MasterCell, Role
from skewgrade.intake.notebook_file import Cell
from skewgrade.intake.repair_notes import Doubt, Notes, Repair
from skewgrade.lab.exercises import asked_for

ALIKE = 70
"""The likeness, out of 100, from which one text is taken for an edit of another."""
_AWAY = 15
"""How much more alike it must be when it is not in that cell's place."""


def recognise(master: Master, handed_in: tuple[Cell, ...], notes: Notes) -> list[Cell]:
    """The cells with their labels, and with merged cells taken apart."""
    cells = [replace(cell) for cell in handed_in]
    _by_identity(master, cells)
    _by_equal_text(master, cells)
    cells = _unmerge(master, cells, notes)
    _by_likeness(master, cells)
    _unswap(master, cells, notes)
    return cells


def squeeze(source: str) -> str:
    """The text without what editors change unasked."""
    return "\n".join(line.rstrip() for line in source.split("\n") if line.strip())


def is_numbered(cell_id: str) -> bool:
    """Whether this is an id made for a master without any, which shifts when a cell is added."""
    return re.fullmatch(r"cell-[0-9a-f]{8}", cell_id) is not None


def likeness(one: str, other: str) -> float:
    return 100 if one == other else fuzz.ratio(one[:4000], other[:4000])


def in_order(cells: list[Cell]) -> set[Cell]:
    """The most labelled cells that stand in the master's order. The others were moved."""
    tails: list[int] = []
    chains: list[tuple[Cell, ...]] = []
    for cell in cells:
        if cell.label is not None:
            length = bisect_left(tails, cell.label)
            if tails[length : length + 1] != [cell.label]:
                tails[length : length + 1] = [cell.label]
                chains[length : length + 1] = [(*(chains[length - 1] if length else ()), cell)]
    return set(chains[-1] if chains else ())


def _gaps(master: Master, cells: list[Cell]) -> Iterator[tuple[Cell, range]]:
    """Each cell, with the master's cells that belong between its well-placed neighbours."""
    anchors = in_order(cells)
    labels = [cell.label for cell in cells if cell in anchors and cell.label is not None]
    bounds, passed = [-1, *labels, len(master.cells)], 0
    for cell in cells:
        is_anchor = cell in anchors
        yield cell, range(bounds[passed] + 1, bounds[passed + 1 + is_anchor])
        passed += is_anchor


def _absent(master: Master, cells: list[Cell]) -> set[int]:
    return set(range(len(master.cells))) - {cell.label for cell in cells}


def _by_identity(master: Master, cells: list[Cell]) -> None:
    """Label cells by their ids, checksum and text. Any may be lost or copied, so each votes."""
    signs: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, original in enumerate(master.cells):
        checksum = original.metadata.get("nbgrader", {}).get("checksum")
        text = None if original.is_students else squeeze(original.source)
        for sign in _signs(original.id, original.grade_id, checksum, text):
            signs[sign].append(index)
    for cell in cells:
        # A numbered id is not believed against metadata that is sound for another cell.
        weights = {"text": 12, "id": 4 if is_numbered(cell.id) else 6, "grade": 3, "checksum": 2}
        votes: dict[int, int] = defaultdict(int)
        text = squeeze(cell.source)
        for sign in _signs(cell.id, cell.grade_id, cell.grading.get("checksum"), text):
            is_answer = votes and cell.grading.get("solution") is True
            if len(signs.get(sign, ())) == 1 and not (sign[0] == "text" and is_answer):
                votes[signs[sign][0]] += weights[sign[0]]
        cell.label = max(votes, key=votes.__getitem__, default=None)
        if cell.label is not None and _is_stranger(cell, master.cells[cell.label]):
            cell.label = None


def _signs(*values: object) -> list[tuple[str, str]]:
    pairs = zip(("id", "grade", "checksum", "text"), values, strict=True)
    return [(name, value) for name, value in pairs if value and isinstance(value, str)]


def _is_stranger(cell: Cell, original: MasterCell) -> bool:
    """Whether an answer and a given cell merely share an id, in different releases."""
    if cell.grade_id == original.grade_id or squeeze(cell.source) == squeeze(original.source):
        return False
    is_answer = cell.grading.get("solution") is True
    return is_answer != original.is_students and (is_answer or cell.as_released)


def _by_equal_text(master: Master, cells: list[Cell]) -> None:
    """Cells whose text the master has several times, such as untouched answers."""
    absent = _absent(master, cells)
    texts = {index: squeeze(master.cells[index].source) for index in absent}
    for cell, gap in list(_gaps(master, cells)) if absent else ():
        if cell.label is None:
            text = squeeze(cell.source)
            cell.label = next((i for i in gap if i in absent and texts[i] == text), None)
            absent -= {cell.label}


def _unmerge(master: Master, cells: list[Cell], notes: Notes) -> list[Cell]:
    absent = {i for i in _absent(master, cells) if not master.cells[i].is_students}
    if not absent:
        return cells
    result = []
    for cell, gap in _gaps(master, cells):
        pieces, rest = [], f"\n{cell.source}\n"
        for index in () if cell.as_released else filter(absent.__contains__, gap):
            original = master.cells[index]
            before, found, after = rest.partition(f"\n{original.source.strip()}\n")
            if found.strip() and not after.lstrip("\n").startswith((" ", "\t")):
                whole = Cell(original.cell_type, original.source, label=index)
                whole.grading = original.metadata.get("nbgrader", {})
                pieces += [replace(cell, source=before.strip("\n")), whole]
                rest = f"\n{after}"
                absent.remove(index)
                notes.add(Repair.MERGED, original)
        pieces.append(replace(cell, source=rest.strip("\n")) if pieces else cell)
        result += [piece for piece in pieces if piece.source.strip() or piece is cell]
    return result


def _by_likeness(master: Master, cells: list[Cell]) -> None:
    """Label the given cells that were retyped, or were edited and lost their metadata."""
    absent = {i for i in _absent(master, cells) if not master.cells[i].is_students}
    if not absent:
        return
    answers = [i for i, cell in enumerate(master.cells) if cell.role is Role.ANSWER]
    asked = {name for index in answers for name in asked_for(master, index)}
    pairs = [
        (
            likeness(cell.source, master.cells[index].source) - _AWAY * (index not in gap),
            position,
            index,
        )
        for position, (cell, gap) in enumerate(_gaps(master, cells))
        if cell.label is None and (cell.as_released or cell.grading.get("solution") is not True)
        for index in absent
        if cell.kind == master.cells[index].cell_type
        if index in gap or (cell.source.strip() and not cell.as_released)
    ]
    for score, position, index in sorted(pairs, reverse=True):
        cell = cells[position]
        if score >= ALIKE and cell.label is None and index in absent:
            # An answer is often a given cell with a word changed.
            new = code.binds(cell.source) - code.binds(master.cells[index].source)
            if not new & asked:
                cell.label = index
                absent.remove(index)


def _unswap(master: Master, cells: list[Cell], notes: Notes) -> None:
    """Relabel answers that stand in another's place, moved there or given its metadata."""
    anchors = in_order(cells)
    held = [(cell, cell.label) for cell in cells if cell.label is not None]
    if len(anchors) == len(held):
        return
    answers = [(cell, label) for cell, label in held if master.cells[label].role is Role.ANSWER]
    asked = {label: asked_for(master, label) for _, label in answers}
    strays = [(c, label) for c, label in answers if not code.writes(c.source) & asked[label]]
    vacant = {label for _, label in strays}
    vacant -= {label for cell, label in answers if (cell, label) not in strays}
    for cell, label in strays:
        fits = (index for index in sorted(vacant) if code.binds(cell.source) & asked[index])
        cell.label = next(fits, label)
    # Prose gives no such sign.
    taken = {cell.label for cell in anchors}
    for cell, gap in _gaps(master, cells):
        if cell.label is not None and cell.label not in taken:
            original = master.cells[cell.label]
            roles = {master.cells[index].role for index in gap if index not in taken}
            is_sure = (cell.id, cell.grade_id) == (original.id, original.grade_id)
            if original.role is Role.WRITTEN and Role.WRITTEN in roles and not is_sure:
                notes.add(Doubt.WHICH, original)
