"""Executing and judging the notebooks of one lab."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.execute import versions
from skewgrade.execute.job import Job, Outcome
from skewgrade.execute.plan import LIBRARIES, Plan, Planner
from skewgrade.execute.pool import Pool
from skewgrade.execute.store import Store
from skewgrade.files import digest, write_atomically
from skewgrade.judge import explain
from skewgrade.judge.marks import Key, lost_tests, mark
from skewgrade.model import CellRun, GradedWork, Lab, Master, Role, Run, Status, Work
from skewgrade.publish import lab_files
from skewgrade.readings import second_readings

Runner = Callable[[Job, Sequence[str], bool], Outcome]
"""Runs a job, given the libraries to load beforehand and whether to confine it."""


class Examiner:
    """Safe to call from many threads. The caller holds the lab's lock."""

    def __init__(
        self, course: Course, lab: Lab, pool: Pool, *, force: bool = False, edition: str = ""
    ) -> None:
        """`edition` keeps apart the references of a lab that is not as `source/` has it today."""
        self._lab, self._pool = lab, pool
        self._planners = {m.name: Planner(lab, m, course.limits) for m in lab.notebooks}
        self._store = Store(course.state / "runs" / lab.name)
        self._key_file = course.state / "keys" / edition / f"{lab.name}.json"
        self._key_stamp = digest(lab.digest, versions.installed())
        with ThreadPoolExecutor() as threads:
            rehearsals = threads.submit(self._rehearse, reuse=not force)
            self.keys = (None if force else self._stored_keys()) or self._record_keys()
            self._rehearsals = rehearsals.result()

    @property
    def executed(self) -> int:
        """How many jobs have been run rather than found in the store."""
        return len(self._store.fresh)

    def examine(
        self,
        work: Work,
        files: Mapping[str, bytes],
        runner: Runner,
        confined: bool,
        reuse: bool = True,
    ) -> tuple[GradedWork, Status, list[str]]:
        planner, key = self._planners[work.master.name], self.keys[work.master.name]

        def execute(plan: Plan) -> Run:
            job = plan.with_rehearsal(self._rehearsals.get(work.master.name, {}))
            run = partial(runner, job, key.libraries, confined)
            return plan.read(self._store.get(plan.job, confined, run, reuse))

        plan = planner.student(work, files)
        shown = run = execute(plan)
        if _spoke_after_hidden_code(plan, run):
            shown = execute(planner.student(work, files, hidden=False))
        marks = mark(work, run, shown, key)
        status, notes = Status.GRADED, []

        tests = {cell.id: cell for cell in work.master.cells if cell.role is Role.TEST}

        def lost() -> list[str]:
            return [test.id for test in lost_tests(work, marks)]

        for reading in second_readings(work, plan, run, lost()):
            other = planner.student(reading.work, files)
            other = replace(other, job=replace(other.job, guarded=reading.guarded))
            better, mended = mark(reading.work, execute(other), shown, key), defaultdict(list)
            for test_id, (how, concern) in reading.causes.items():
                name = str(tests[test_id].grade_id)
                if (better[name].score or 0) > (marks[name].score or 0):
                    marks[name], status = better[name], status.or_worse(concern)
                    mended[how].append(name)
            notes += [f"Marked {', '.join(names)} {how}." for how, names in mended.items()]
        doubts = explain.doubts(work, run, lost()) + [
            f"'{tests[test_id].grade_id}' did not pass, but the lab's own solution fails it too."
            for test_id in lost()
            if test_id in key.failed
        ]
        doubts += [
            f"The result of '{name}' is neither a pass nor a mark, so it counts 0 for now."
            for name in (str(tests[test_id].grade_id) for test_id in lost())
            if explain.UNCLEAR in marks[name].hints
        ]
        outputs = {cell_id: cell.outputs for cell_id, cell in shown.items()}
        return GradedWork(work, outputs, marks), Status.REVIEW if doubts else status, notes + doubts

    def _rehearse(self, reuse: bool) -> dict[str, Run]:
        """By notebook. Only the instructor's code runs, so it needs no confinement."""
        runs = {}
        for name, planner in self._planners.items():
            if plan := planner.rehearsal():
                run = partial(self._pool.run, plan.job, ("weka", "weka.classifiers"), False)
                runs[name] = plan.read(self._store.get(plan.job, False, run, reuse))
        return runs

    def _stored_keys(self) -> dict[str, Key] | None:
        try:
            stamp, keys = json.loads(self._key_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return (
            {name: Key(**key) for name, key in keys.items()} if stamp == self._key_stamp else None
        )

    def _record_keys(self) -> dict[str, Key]:
        keys = {master.name: self._record(master) for master in self._lab.notebooks}
        stored = [self._key_stamp, {name: vars(key) for name, key in keys.items()}]
        write_atomically(self._key_file, json.dumps(stored).encode())
        return keys

    def _record(self, master: Master) -> Key:
        """Run the solution with its hidden regions: unconfined, for they import skewgrade."""
        plan = self._planners[master.name].recording()
        run = plan.read(self._pool.run(plan.job, (), False))
        tests = [cell for cell in master.cells if cell.role is Role.TEST]
        results = {test.id: run.get(test.id, CellRun(error="no time was left")) for test in tests}
        for test in tests:
            if test.probes and results[test.id].error:
                cell_id, first = next(
                    ((i, cell) for i, cell in run.items() if cell.error),
                    (test.id, results[test.id]),
                )
                raise SkewgradeError(
                    f"The references of {self._lab.name} cannot be computed. Its solution fails in "
                    f"the cell '{cell_id}': {first.stopped or first.error}"
                    + lab_files.withheld(self._lab)
                )
        return Key(
            expected={test.id: list(results[test.id].values) for test in tests if test.probes},
            endings={t.id: end for t in tests if not t.probes for end in results[t.id].values},
            failed={t.id: results[t.id].error for t in tests if results[t.id].error},
            libraries=list(run.get(LIBRARIES, CellRun()).values),
        )


def _spoke_after_hidden_code(plan: Plan, run: Run) -> bool:
    """Whether there is output from a process that had held hidden asserts, and could quote them."""
    exposed = False
    for cell_id, step in zip(plan.cell_ids, plan.job.steps, strict=True):
        result = run.get(cell_id, CellRun())
        if exposed and not step.hidden and (result.outputs or result.error):
            return True
        exposed |= step.hidden
    return False
