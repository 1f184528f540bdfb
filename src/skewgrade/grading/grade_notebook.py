"""Executing and judging the notebooks of one lab."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from skewgrade.core.course import Course
from skewgrade.core.model import CellRun, GradedWork, Lab, MasterCell, Run, Status, Work
from skewgrade.grading import answer_key, hints
from skewgrade.grading.doubts import doubts
from skewgrade.grading.jobs import Plan, Planner, failures, saved
from skewgrade.grading.marks import lost_tests, mark
from skewgrade.grading.retries import Reading, second_readings
from skewgrade.sandbox.job import Job, Outcome
from skewgrade.sandbox.pool import Pool
from skewgrade.sandbox.store import Store
from skewgrade.sandbox.weka import replay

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
        key_file = course.state / "keys" / edition / f"{lab.name}.json"
        with ThreadPoolExecutor() as threads:
            rehearsals = threads.submit(self._rehearse, reuse=not force)
            self.keys = answer_key.load(key_file, lab, self._planners, pool, reuse=not force)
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
        key = self.keys[work.master.name]
        planned = partial(self._planners[work.master.name].student, files=files, exempt=key.exempt)

        def execute(plan: Plan) -> Run:
            job = plan.with_rehearsal(self._rehearsals.get(work.master.name, {}))
            run = partial(runner, job, key.libraries, confined)
            return plan.read(self._store.get(plan.job, confined, run, reuse))

        plan = planned(work)
        shown = run = execute(plan)
        if _spoke_after_hidden_code(plan, run) or plan.job.files != files:
            shown = execute(planned(work, hidden=False))
        marks = mark(work, run, shown, key)
        status, notes, unsure = Status.GRADED, [], []

        def lost() -> dict[str, str]:
            return {test.id: str(test.grade_id) for test in lost_tests(work, marks)}

        def broken(again: Run) -> set[str]:
            return {i for i, cell in again.items() if cell.error and not run.get(i, cell).error}

        def reread(reading: Reading) -> Run:
            again = execute(planned(reading.work).undoing(reading.undoing))
            return reread(reading.otherwise) if reading.otherwise and broken(again) else again

        for reading in second_readings(work, run, key, list(lost())) if lost() else ():
            hoped = [test for test in lost_tests(work, marks) if test.id in reading.causes]
            again = reread(reading) if hoped else run
            better, mended = mark(work, again, shown, key) if hoped else {}, defaultdict(list)
            for test in hoped:
                name, cause = str(test.grade_id), reading.causes[test.id]
                is_better = (better[name].score or 0) > (marks[name].score or 0)
                if is_better and cause.counts:
                    marks[name], status = better[name], status.or_worse(cause.status)
                    mended[cause.how].append(name)
                elif is_better:
                    unsure.append(
                        f"'{name}' passes only if what its own answer did to the lab's objects "
                        "is undone. Was the answer allowed to do that?"
                    )
                elif cause.is_seen and broken(again) & _own_cells(work, test):
                    unsure.append(f"'{name}' did not pass, and cannot be marked {cause.how}.")
            notes += [f"Marked {', '.join(names)} {how}." for how, names in mended.items()]
        unsure += doubts(work, run, shown, list(lost()))
        for test_id, name in lost().items():
            if hints.UNCLEAR in marks[name].hints:
                unsure.append(
                    f"The result of '{name}' is neither a pass nor a mark, so it counts 0."
                )
            elif test_id in key.errors and not self._lab.students_files:
                unsure.append(f"'{name}' did not pass, but the lab's own solution fails it too.")
        outputs = {cell_id: cell.outputs for cell_id, cell in shown.items()}
        graded = GradedWork(work, outputs, marks, failures(run), saved(run))
        return graded, Status.REVIEW if unsure else status, [*notes, *dict.fromkeys(unsure)]

    def _rehearse(self, reuse: bool) -> dict[str, Run]:
        """By notebook. Only the instructor's code runs, so it needs no confinement."""
        runs = {}
        for name, planner in self._planners.items():
            if plan := planner.rehearsal():
                run = partial(self._pool.run, plan.job, replay.LIBRARIES, False)
                runs[name] = plan.read(self._store.get(plan.job, False, run, reuse))
        return runs


def _own_cells(work: Work, test: MasterCell) -> set[str]:
    """The ids of the student's cells for a test."""
    (cell,) = (each for each in work.cells if each.id == test.id)
    return {each.id for each in hints.exercise(work, cell)}


def _spoke_after_hidden_code(plan: Plan, run: Run) -> bool:
    """Whether there is output from a process that had held hidden asserts, and could quote them."""
    exposed = False
    for cell_id, step in zip(plan.cell_ids, plan.job.steps, strict=True):
        result = run.get(cell_id, CellRun())
        if exposed and not step.hidden and (result.outputs or result.error):
            return True
        exposed |= step.hidden
    return False
