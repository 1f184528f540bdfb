"""Running one notebook, and marking what it did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from skewgrade.core.course import Course
from skewgrade.core.files import digest
from skewgrade.core.model import CellRun, GradedWork, Lab, Run, Work
from skewgrade.grading import answer_key, hints
from skewgrade.grading.doubts import doubts
from skewgrade.grading.jobs import (
    JobMaker,
    NotebookJob,
    beside,
    failures,
    reads_a_clock,
    saved,
    usual_imports,
)
from skewgrade.grading.marks import lost_tests, mark
from skewgrade.grading.retries import Retried
from skewgrade.sandbox import versions
from skewgrade.sandbox.job import Job, Outcome
from skewgrade.sandbox.shortcuts.shelf import Known, Shelf
from skewgrade.sandbox.store import RunStore


@dataclass(frozen=True)
class Runner:
    """Where and how notebooks are run."""

    run: Callable[[Job, Sequence[str], bool], Outcome]
    """Runs a job, given the libraries to load beforehand and whether to confine it."""
    confined: bool
    reuse: bool = True
    """Whether a stored outcome will do."""
    is_trusted: bool = False
    """Whether it runs nothing but the lab's own code, whose results others may be served."""


class NotebookGrader:
    """Grades one lab's notebooks, from any number of threads. The caller holds the lab's lock."""

    def __init__(self, course: Course, lab: Lab, own: Runner, edition: str = "") -> None:
        """`own` runs the instructor's code. `edition` keeps other references apart from today's."""
        self.lab, self._own = lab, replace(own, is_trusted=True)
        self._makers = {m.name: JobMaker(lab, m, course.limits) for m in lab.notebooks}
        self._store = RunStore(course.state / "runs" / lab.name)
        key_file = course.state / "keys" / edition / f"{lab.name}.json"
        self._shortcuts = course.shortcuts(lab.name)
        stamp = digest(versions.installed(), lab.data_folders)
        self._shelf = Shelf(key_file.with_suffix(".results"), stamp, own.reuse)
        self.keys = answer_key.load(
            key_file, lab, self._makers, partial(self._run, self._own), own.reuse
        )

    def grade_own(self, *, solved: bool, reuse: bool = True) -> list[GradedWork]:
        """Grade the lab's solution, or its untouched release, as a student's work."""
        works, found = [Work.of(master, solved=solved) for master in self.lab.notebooks], []
        files = {**self.lab.files, **beside(works, self.lab.files)}
        for work in works:
            found.append(self.grade(work, files, replace(self._own, reuse=reuse)))
            files = {**files, **found[-1].saved}
        return found

    def grade(self, work: Work, files: Mapping[str, bytes], runner: Runner) -> GradedWork:
        key = self.keys[work.master.name]
        job_for = partial(self._makers[work.master.name].student, files=files, exempt=key.exempt)

        def execute(made: NotebookJob) -> Run:
            run = partial(self._run, runner, made.job, key.libraries, runner.confined)
            return made.read(self._store.get(made.job, runner.confined, run, runner.reuse))

        made = job_for(work)
        shown = run = execute(made)
        if _spoke_after_hidden_code(made, run) or made.job.files != files:
            shown = execute(job_for(work, hidden=False))
        marks = mark(work, run, shown, key)
        retried = Retried(work, run, marks)
        retried.try_all(
            key,
            rerun=lambda retry: execute(job_for(retry.work).undoing(retry.undoing)),
            mark=lambda again: mark(work, again, shown, key),
        )
        lost = lost_tests(work, marks)
        unsure = [*retried.doubts, *doubts(work, run, shown, [test.id for test in lost])]
        for test in lost:
            name = str(test.grade_id)
            if hints.UNCLEAR in marks[name].hints:
                unsure.append(
                    f"The result of '{name}' is neither a pass nor a mark, so it counts 0."
                )
            elif test.id in key.errors and not self.lab.students_files:
                unsure.append(f"'{name}' did not pass, but the lab's own solution fails it too.")
        outputs = {cell_id: cell.outputs for cell_id, cell in shown.items()}
        said = retried.status, tuple(retried.notes)
        answers = {test.id: run.get(test.id, CellRun()).values for test in lost}
        graded = GradedWork(work, outputs, marks, *said, failures(run), answers, saved(run))
        return graded.doubted(unsure)

    def _run(self, runner: Runner, job: Job, libraries: Sequence[str], confined: bool) -> Outcome:
        if not self._shortcuts or reads_a_clock(job):
            return runner.run(job, libraries, confined)
        known = Known(self._shelf.results, added={} if runner.is_trusted else None)
        outcome = runner.run(replace(job, known=known), [*libraries, *usual_imports(job)], confined)
        self._shelf.add(known.added or {})
        return outcome


def _spoke_after_hidden_code(made: NotebookJob, run: Run) -> bool:
    """Whether there is output from a process that had held hidden asserts, and could quote them."""
    exposed = False
    for cell_id, step in zip(made.cell_ids, made.job.steps, strict=True):
        result = run.get(cell_id, CellRun())
        if exposed and not step.hidden and (result.outputs or result.error):
            return True
        exposed |= step.hidden
    return False
