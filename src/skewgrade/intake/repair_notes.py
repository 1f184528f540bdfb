"""What intake tells the instructor: one sentence for each kind of repair."""

from dataclasses import dataclass, field
from enum import Enum

from skewgrade.core.model import MasterCell
from skewgrade.core.text import shorten, some


class Repair(Enum):
    METADATA = "Recognised despite lost or damaged metadata: {}."
    ABSENT = "Not in the notebook, so put back as released: {}."
    MOVED = "Moved back into the lab's order: {}."
    EDITED = "Edited, so put back as released: {}."
    ADDED = "Lines that were added to these cells now stand in a cell beside them: {}."
    COPIED = "Copied or split, and counted once: {}."
    MERGED = "Taken out of the cell that it was merged with: {}."
    KIND = "Turned back into the right type of cell: {}."
    SEVERAL = "Answered in several cells, which run from top to bottom, so the last counts: {}."
    JOINED = "Answered in several cells, which are joined for marking: {}."
    ADOPTED = "The answer was found in another cell, by its content and position: {}."


class Doubt(Enum):
    AFTER_TEST = "A different copy of the answer stands below its test, and does not count: {}."
    WHICH = "It is not certain which cell holds the answer, so check it: {}."


@dataclass
class Notes:
    cells: dict[Repair | Doubt, list[str]] = field(default_factory=dict)

    def add(self, kind: Repair | Doubt, cell: MasterCell) -> None:
        name = cell.grade_id or f'"{shorten(cell.source.strip().lstrip("# "), 30)}"'
        if name not in self.cells.setdefault(kind, []):
            self.cells[kind].append(name)

    def sentences(self, kinds: type[Repair] | type[Doubt]) -> list[str]:
        return [kind.value.format(some(self.cells[kind])) for kind in kinds if kind in self.cells]
