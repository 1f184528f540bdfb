"""Where an answer cell is absent or untouched, finding its answer among the student's own cells."""

from collections.abc import Container

from skewgrade.core import code
from skewgrade.core.model import Master, Role
from skewgrade.intake.copied_answers import is_worked, join
from skewgrade.intake.notebook_file import Cell
from skewgrade.intake.recognise import in_order
from skewgrade.intake.repair_notes import Doubt, Notes, Repair
from skewgrade.lab.exercises import asked_for


def adopt(master: Master, cells: list[Cell], notes: Notes) -> None:
    # Every question takes what lies next to it before any looks further away.
    for is_wide in (False, True):
        for index, original in enumerate(master.cells):
            if original.is_students and any(cell.label is None for cell in cells):
                _Search(master, index, cells, notes).run(is_wide)


class _Search:
    def __init__(self, master: Master, index: int, cells: list[Cell], notes: Notes) -> None:
        self.master, self.index, self.cells, self.notes = master, index, cells, notes
        self.original = master.cells[index]
        self.holder = next((cell for cell in cells if cell.label == index), None)
        self.is_worked = self.holder is not None and is_worked(self.holder, self.original)

    def run(self, is_wide: bool) -> None:
        is_code = self.original.role is Role.ANSWER and self.original.cell_type == "code"
        # Code that was turned into text gives way only to live code right beside it.
        if (
            self.holder
            and self.is_worked
            and (is_wide or not is_code or self.holder.kind == "code")
        ):
            return
        if is_code:
            found = (self._distant_code() if is_wide else self._near_code())[-1:]
        else:
            found = self._distant_writing() if is_wide else self._near_writing()
        if not found:
            return
        if self.holder and self.is_worked:
            self.holder.label = None
        elif self.holder:
            self.cells.remove(self.holder)
        join(found, found[-1], self.cells)
        found[-1].label = self.index
        self.notes.add(Repair.ADOPTED, self.original)

    def _near_code(self) -> list[Cell]:
        asked, beside = asked_for(self.master, self.index), self._beside()
        live = [cell for cell in beside if cell.kind == "code"]
        found = _defining(live, asked) or [c for c in live if code.writes(c.source) & asked]
        if found or self.is_worked:
            return found
        answers = {index for index, cell in enumerate(self.master.cells) if cell.is_students}
        exercise = [cell for cell in self._between(answers) if cell.kind == "code"]
        return _defining(beside, asked) or _defining(exercise, asked)

    def _distant_code(self) -> list[Cell]:
        others = {
            name
            for index, cell in enumerate(self.master.cells)
            if cell.role is Role.ANSWER and index != self.index
            for name in asked_for(self.master, index)
        }
        # A name that the lab asks for twice does not say which exercise a distant cell answers.
        asked = asked_for(self.master, self.index) - others
        # Above an answer cell, code is run before the test as it is.
        start = (
            self.cells.index(self.holder)
            if self.holder in in_order(self.cells) and self.holder
            else 0
        )
        own = [cell for cell in self.cells[start:] if cell.label is None]
        if found := _defining([cell for cell in own if cell.kind == "code"], asked) or _defining(
            own, asked
        ):
            if self.holder or len({cell.source for cell in found}) > 1:
                self.notes.add(Doubt.WHICH, self.original)
            return found
        # It defines the wrong name or is not valid Python, but it stands where the answer was.
        live = [cell for cell in self._beside() if cell.kind == "code"]
        return [] if self.holder else [c for c in live if not code.binds(c.source) & others]

    def _near_writing(self) -> list[Cell]:
        found = self._writing(self._beside()) or self._writing(self._between(None))
        if not found or self.holder:
            return found
        # With the questions gone too, several answers may lie side by side.
        present = {cell.label for cell in in_order(self.cells)}
        labelled = {cell.label for cell in self.cells}
        rivals = 0
        for later in range(self.index + 1, len(self.master.cells)):
            if later in present:
                break
            rivals += self.master.cells[later].role is Role.WRITTEN and later not in labelled
        if rivals:
            self.notes.add(Doubt.WHICH, self.original)
        return found[: max(1, len(found) - rivals)]

    def _distant_writing(self) -> list[Cell]:
        """Prose from anywhere in a notebook whose cells were moved, if it must be the answer."""
        labelled = sum(cell.label is not None for cell in self.cells)
        if self.holder and len(in_order(self.cells)) == labelled:
            return []
        found = self._writing([cell for cell in self.cells if cell.label is None])
        if found:
            self.notes.add(Doubt.WHICH, self.original)
        return found if len({cell.source for cell in found}) == 1 and not self.holder else []

    def _writing(self, cells: list[Cell]) -> list[Cell]:
        cells = [cell for cell in cells if is_worked(cell, self.original)]
        if self.original.cell_type == "code":
            return [cell for cell in cells if cell.kind == "code"]
        texts = [cell for cell in cells if cell.kind != "code"]
        prose = [c for c in texts if c.kind == "markdown" or not code.binds(c.source)]
        # Failing that, prose that was typed in a code cell, bare or as comments.
        return prose or [cell for cell in cells if not code.statements(cell.source)]

    def _beside(self) -> list[Cell]:
        """The own cells that touch the answer cell or, if it is absent, its place."""
        if not self.holder or self.holder in in_order(self.cells):
            return self._between(None)
        marks = [at for at, cell in enumerate(self.cells) if cell.label is not None]
        here = self.cells.index(self.holder)
        return self._span([at for at in marks if at < here], [at for at in marks if at > here])

    def _between(self, fences: Container[int] | None) -> list[Cell]:
        """The own cells between the nearest of these cells, or of any, around its place."""
        anchors = in_order(self.cells)
        posts = [
            (at, cell.label)
            for at, cell in enumerate(self.cells)
            if cell.label is not None and cell in anchors
            if fences is None or cell.label in fences
        ]
        above = [at for at, label in posts if label < self.index]
        return self._span(above, [at for at, label in posts if label > self.index])

    def _span(self, above: list[int], below: list[int]) -> list[Cell]:
        span = self.cells[max(above, default=-1) + 1 : min(below, default=len(self.cells))]
        return [cell for cell in span if cell.label is None]


def _defining(cells: list[Cell], names: set[str]) -> list[Cell]:
    return [cell for cell in cells if code.binds(code.unfenced(cell.source)) & names]
