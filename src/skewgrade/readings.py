"""Second readings of a notebook that lost marks, for when its answers may be right after all.

A test keeps the better of its marks. Where the first reading may well be what the student meant,
a person is asked to look.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from skewgrade.execute.plan import Plan, words
from skewgrade.intake import code
from skewgrade.model import Role, Run, Status, Work


@dataclass(frozen=True)
class Reading:
    work: Work
    guarded: bool
    """Whether the lab's names get their meaning back after each of the student's cells."""
    causes: Mapping[str, tuple[str, Status]]
    """For each lost test that it could mend, by cell id: how it was marked, and the status."""


def second_readings(work: Work, plan: Plan, run: Run, lost: Sequence[str]) -> Iterator[Reading]:
    if any(cell.edited for cell in work.cells) and lost:
        cause = "with the student's edits to cells that are given but not locked", Status.REVIEW
        cells = (replace(c, source=c.edited, master=None) if c.edited else c for c in work.cells)
        yield Reading(replace(work, cells=tuple(cells)), False, dict.fromkeys(lost, cause))
    if lost and (reading := _with_the_labs_names(work, plan, run, lost)).causes:
        yield reading


def _with_the_labs_names(work: Work, plan: Plan, run: Run, lost: Sequence[str]) -> Reading:
    """Names that the student rebound are put back, and own cells that altered objects left out."""
    cells = {cell.id: cell for cell in work.cells}
    given = (c.source for c in work.master.cells if c.cell_type == "code" and not c.is_students)
    statements = (each for source in given for each in code.statements(source) or ())
    modules = {name for each in statements if each.is_import for name in each.binds}
    spoilers: dict[str, set[str]] = {}  # By name, the cells that have changed its meaning so far.
    felt: dict[str, set[str]] = {}  # The same, as of the name's latest use.
    altering: set[str] = set()
    causes, dropped = {}, set()
    for cell_id, step in zip(plan.cell_ids, plan.job.steps, strict=True):
        used = words(step.code, *step.probes)
        felt.update({name: set(spoilers[name]) for name in used & spoilers.keys()})
        if cell_id in lost and felt:
            culprits = set().union(*felt.values())
            dropped |= culprits & altering
            gave_a_value = cell_id in run and not run[cell_id].error
            is_doubtful = gave_a_value and culprits & _own_cells_of_exercise(work, cell_id)
            causes[cell_id] = (
                f"with {', '.join(sorted(felt))} as the lab left it, not as the student changed it",
                Status.REVIEW if is_doubtful else Status.REPAIRED,
            )
        changed = used.intersection(run[cell_id].rebound if cell_id in run else ())
        if cells[cell_id].master is None:
            alters = {name for each in code.statements(step.code) or () for name in each.alters}
            if altered := alters.intersection(step.protected or ()) - modules - changed:
                altering.add(cell_id)
                changed |= altered
        for name in changed:
            spoilers.setdefault(name, set()).add(cell_id)
    kept = tuple(cell for cell in work.cells if cell.id not in dropped)
    return Reading(replace(work, cells=kept), True, causes)


def _own_cells_of_exercise(work: Work, test_id: str) -> set[str]:
    """The student's own cells between a question and its test, which may be part of the answer."""
    above = takewhile(lambda cell: cell.id != test_id, work.cells)
    near = takewhile(lambda c: not c.master or c.master.role is Role.ANSWER, reversed([*above]))
    return {cell.id for cell in near if cell.master is None}
