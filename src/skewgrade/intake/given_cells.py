"""Given, test and task cells come from the master. Only what a student added to them is kept."""

import re
from dataclasses import replace

from skewgrade.core import code
from skewgrade.core.model import MasterCell, Role
from skewgrade.intake.notebook_file import Cell
from skewgrade.intake.recognise import ALIKE, likeness, squeeze
from skewgrade.intake.repair_notes import Notes, Repair

_REACH = 100
"""How many cells next to a copy are studied, so that many copies take linear time."""


def settle(original: MasterCell, index: int, cells: list[Cell], notes: Notes) -> None:
    """Leave one cell with this label. Others are dropped, or become the student's own."""
    # A copy of an edited cell may have lost all other signs of what it is.
    texts = {squeeze(c.source) for c in cells if c.label == index and "\n" in c.source.strip()}
    for cell in cells if texts - {squeeze(original.source)} else ():
        if cell.label is None and squeeze(cell.source) in texts:
            cell.label = index
    claimants = _rejoin(original, [cell for cell in cells if cell.label == index], cells, notes)
    if not claimants:
        return
    text = squeeze(original.source)
    first = max(
        claimants, key=lambda cell: (cell.id == original.id, likeness(squeeze(cell.source), text))
    )
    for copy in claimants:
        if copy is not first:
            _settle_copy(original, first, copy, cells, notes)
    if first.kind != original.cell_type and not first.checksum_fits(first.source):
        notes.add(Repair.KIND, original)
    if first.as_released or squeeze(first.source) == text:
        return
    before, after = additions(original, first.source)
    lost = set(text.splitlines()) - set(squeeze(first.source).split("\n"))
    if not lost or not all(_is_blank_to_fill(original, line) for line in lost):
        if before or after:
            notes.add(Repair.ADDED, original)
        if lost or not (before or after):
            notes.add(Repair.EDITED, original)
    above, below = (
        [Cell(original.cell_type, lines, attachments=first.attachments)] if lines else []
        for lines in (before, after)
    )
    position = cells.index(first)
    cells[position : position + 1] = [*above, first, *below]


def additions(original: MasterCell, source: str) -> tuple[str, str]:
    """What a student added to a cell, as the text to put above it and the text to put below."""
    theirs, ours = code.statements(source), code.statements(original.source)
    if original.cell_type != "code" or theirs is None or ours is None:
        return "", _added_lines(original.source, source)
    forms, kept = {each.form for each in ours}, {each.form for each in theirs}
    gone = [each for each in ours if each.form not in kept]
    gone = [each for each in gone if not _is_blank_to_fill(original, each.form)]
    added = [
        (position, each.text)
        for position, each in enumerate(theirs)
        if each.form not in forms and not _is_edit(each, gone) and not each.text.startswith("%%")
    ]
    places = [position for position, each in enumerate(theirs) if each.form in forms]
    # A test must see the lines among its own, while a given cell must come before them.
    is_test = original.role is Role.TEST
    cut = max(places, default=len(theirs)) if is_test else min(places, default=0)
    return (
        "\n".join(text for position, text in added if position < cut),
        "\n".join(text for position, text in added if position >= cut),
    )


def _is_blank_to_fill(original: MasterCell, line: str) -> bool:
    """Whether a line is there to be filled in, as `NAME = ""` is in many courses' headers."""
    return not original.grade_id and re.fullmatch(r"""\w+ *= *(""|'')""", line) is not None


def _is_edit(statement: code.Statement, gone: list[code.Statement]) -> bool:
    """Whether it takes the place of a given statement."""
    replaced = {name for each in gone for name in each.binds}
    if statement.is_import:
        return statement.binds <= replaced
    if statement.binds:
        return bool(statement.binds & replaced)
    return any(
        statement.alters & each.alters or likeness(statement.form, each.form) >= ALIKE
        for each in gone
    )


def _added_lines(given: str, source: str) -> str:
    ours = {line.strip() for line in given.split("\n")} - {""}
    lines = source.split("\n")
    gone = ours - {line.strip() for line in lines}
    added = []
    for line in lines:
        if line.strip() in ours:
            continue
        start = next((old for old in gone if line.startswith(old)), None)
        if start:  # An answer typed on the line of its question.
            added.append(line.removeprefix(start).strip())
        elif len(lines) > 1000 or all(likeness(line, old) < ALIKE for old in gone):
            added.append(line)
    return "\n".join(added).strip("\n").rstrip()


def _rejoin(
    original: MasterCell, claimants: list[Cell], cells: list[Cell], notes: Notes
) -> list[Cell]:
    """Put a split cell together again. Some editors leave one half without metadata."""
    text = squeeze(original.source)
    for cell in claimants:
        for step in (1, -1):
            while cell in cells and not cell.as_released and text not in squeeze(cell.source):
                position = cells.index(cell) + step
                if not 0 <= position < len(cells):
                    break
                other = cells[position]
                if other.label not in (None, cell.label) or other.kind != cell.kind:
                    break
                lacking = set(text.split("\n")) - set(squeeze(cell.source).split("\n"))
                lines = set(squeeze(other.source).split("\n"))
                is_half = 2 * len(lines & lacking) >= len(lines) and text != squeeze(other.source)
                if not is_half:
                    break
                cell.source = "\n".join([cell.source, other.source][::step])
                cells.remove(other)
                notes.add(Repair.COPIED, original)
    return [cell for cell in claimants if cell in cells]


def _settle_copy(
    original: MasterCell, first: Cell, copy: Cell, cells: list[Cell], notes: Notes
) -> None:
    position, start = cells.index(copy), cells.index(first)
    is_same = squeeze(copy.source) in (squeeze(original.source), squeeze(first.source))
    is_one_liner = copy.kind == "code" and "\n" not in copy.source and not copy.grading
    if is_same and is_one_liner and abs(position - start) > 1:
        is_same = False  # Anybody may type `data.head()` again.
    elif is_same or copy.grading:
        notes.add(Repair.COPIED, original)
    own = replace(copy, label=None, grading={}, as_released=False)
    if not is_same and not (copy.as_released and copy.grading):
        cells[position] = own  # An edited copy is how many students start an answer.
    elif _is_needed(original, cells, start, position):
        cells[position] = replace(own, source=original.source)
    else:
        del cells[position]


def _is_needed(original: MasterCell, cells: list[Cell], start: int, position: int) -> bool:
    """Whether a copy of a given cell does something for the student's code next to the two.

    Below the original it may undo what that code changed. Above, it may serve that code early.
    """
    span = cells[start + 1 : position][-_REACH:] or cells[position + 1 : start][:_REACH]
    between = [cell.source for cell in span if cell.kind == "code" and not cell.as_released]
    uses = code.writes if position > start else code.reads
    defined = code.binds(original.source) if original.role is Role.GIVEN else set()
    return any(defined & uses(source) for source in between)
