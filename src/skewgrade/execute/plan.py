"""Turning a notebook into a job."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from skewgrade.execute.job import Job, Kind, Outcome, Step
from skewgrade.execute.names import bound
from skewgrade.lab.hidden import parse
from skewgrade.model import CellRun, Lab, Limits, Master, MasterCell, Role, Run, Work, WorkCell


@dataclass(frozen=True)
class Plan:
    job: Job
    cell_ids: tuple[str, ...]
    """The cell that each step came from."""

    def with_rehearsal(self, rehearsal: Run) -> Job:
        steps = [
            replace(step, rehearsed=rehearsal[cell_id].values[0])
            if step.kind is Kind.CELL and rehearsal.get(cell_id, CellRun()).values
            else step
            for cell_id, step in zip(self.cell_ids, self.job.steps, strict=True)
        ]
        return replace(self.job, steps=tuple(steps))

    def read(self, outcome: Outcome) -> Run:
        ids = {str(position): cell_id for position, cell_id in enumerate(self.cell_ids)}
        return {
            cell_id: replace(run, places=tuple((ids[c], n) for c, n in run.places if c in ids))
            for cell_id, run in zip(self.cell_ids, outcome, strict=False)
        }


class Planner:
    """Plans for one master notebook, which it reads once."""

    def __init__(self, lab: Lab, master: Master, limits: Limits) -> None:
        self._lab, self._master, self._limits = lab, master, limits
        code = [cell for cell in master.cells if cell.cell_type == "code"]
        self._binds = {cell.id: _bound(cell.solution) for cell in code}
        self._asked = {name for cell in code if cell.is_students for name in self._binds[cell.id]}
        # Only names that students can see: the solution's own are nobody else's business.
        self._seen = {cell.id: words(cell.source, *cell.probes) for cell in code}
        self._protected = {
            name for cell in code if not cell.is_students for name in self._seen[cell.id]
        } & set().union(*self._binds.values())

    def student(self, work: Work, files: Mapping[str, bytes], *, hidden: bool = True) -> Plan:
        """Without `hidden`, tests of plain asserts run as they were released."""
        steps = {
            cell.id: self._step(cell, hidden)
            for cell in work.cells
            if cell.cell_type == "code" and (cell.source.strip() or cell.master)
            if not (cell.master and cell.master.role is Role.GIVEN and _is_skipped(cell.master))
        }
        job = Job(tuple(steps.values()), files, self._lab.settings, self._limits)
        return Plan(job, tuple(steps))

    def rehearsal(self) -> Plan | None:
        """The untouched release without its tests, if its given cells cross-validate."""
        cells = tuple(
            c for c in untouched(self._master).cells if c.master and c.master.role is not Role.TEST
        )
        if not any("crossvalidate_model" in c.source for c in cells if c.cell_type == "code"):
            return None
        plan = self.student(Work(self._master, cells), self._lab.files)
        steps = [
            replace(step, kind=Kind.REHEARSE) if step.protected is None else step
            for step in plan.job.steps
        ]
        return replace(plan, job=replace(plan.job, steps=tuple(steps)))

    def recording(self) -> Plan:
        """The solution, with its hidden regions run in full."""
        plan = self.student(solved(self._master), self._lab.files)
        sources = {cell.id: cell.solution for cell in self._master.cells}
        steps = [
            Step(Kind.RECORD, sources[cell_id]) if step.probes else replace(step, hidden=False)
            for cell_id, step in zip(plan.cell_ids, plan.job.steps, strict=True)
        ]
        # The references may take far longer than any one answer.
        memory = max(self._limits.memory_mb, Limits.memory_mb)
        limits = Limits(cell_seconds=1800, notebook_seconds=3600, memory_mb=memory)
        job = replace(plan.job, steps=(*steps, Step(Kind.LIBRARIES, "")), limits=limits)
        return Plan(job, (*plan.cell_ids, LIBRARIES))

    def _step(self, cell: WorkCell, hidden: bool) -> Step:
        master = cell.master
        if master is None or master.is_students:
            free = self._binds.get(master.id, set()) if master else set()
            return Step(Kind.CELL, cell.source, protected=tuple(sorted(self._protected - free)))
        if master.role is not Role.TEST:
            return Step(Kind.CELL, master.source)
        if master.probes:
            return Step(Kind.PROBE, master.source, master.probes)
        code = master.solution if hidden else master.source
        asked = tuple(sorted(self._asked & words(code)))
        return Step(Kind.ASSERT, code, hidden=code != master.source, asked=asked)


LIBRARIES = ":libraries"
"""Stands for a cell id in the run of `Planner.recording`. No real id has a colon."""


def solved(master: Master) -> Work:
    """The work of a student who wrote the model answers."""
    return Work(
        master, tuple(_work(c, c.solution if c.is_students else c.source) for c in master.cells)
    )


def untouched(master: Master) -> Work:
    return Work(master, tuple(_work(cell, cell.source) for cell in master.cells))


def _work(cell: MasterCell, source: str) -> WorkCell:
    return WorkCell(cell.id, cell.cell_type, source, cell)


def _is_skipped(cell: MasterCell) -> bool:
    """By the instructor's own tag. No tag of a student's reaches this far."""
    return "skip-execution" in cell.metadata.get("tags", ())


def _bound(source: str) -> set[str]:
    try:
        tree = parse(source)
    except SyntaxError:  # A lab may show one on purpose.
        tree = ast.Module([], [])
    return bound(tree)


def words(*sources: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(sources)))
