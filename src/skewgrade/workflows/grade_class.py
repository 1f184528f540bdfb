"""Grading a class: intake -> grading -> gradebook -> pages."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import islice

from skewgrade import intake
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_atomically
from skewgrade.core.model import Graded, Lab, Result, Settings, Status, Submission
from skewgrade.core.untrusted_folder import load
from skewgrade.gradebook import open_book
from skewgrade.gradebook.stamps import FAILED, HandIn, Stamps
from skewgrade.grading.grade_notebook import Runner
from skewgrade.grading.grade_submission import SubmissionGrader
from skewgrade.intake import added_exercises
from skewgrade.intake.collect import earlier_work
from skewgrade.lab import master, release_folder
from skewgrade.lab.secrets import require_clean
from skewgrade.pages import feedback, report
from skewgrade.sandbox import versions
from skewgrade.sandbox.cluster import Cluster
from skewgrade.sandbox.job import Job, Outcome
from skewgrade.sandbox.launcher import Launcher
from skewgrade.sandbox.pool import Pool

_SECONDS_A_BATCH = 0.5


@dataclass(frozen=True)
class GradeOptions:
    students: Sequence[str] | None = None
    rerun: bool = False
    """Run students' code even where a result is stored."""
    force: bool = False
    """Run students' code and compute the references, even where a result is stored."""
    rewrite: bool = False
    """Write every feedback page again, even one that is current."""
    unconfined: bool = False
    scheduler: str | None = None


@dataclass(frozen=True)
class Summary:
    results: list[Result]
    graded: int
    """The submissions that were new, or whose lab had changed."""
    executed: int
    """The notebooks that had to be run for them."""
    other_settings: list[Settings]
    """The settings of earlier releases, which some of them came from and were graded with."""


def grade(
    course: Course,
    name: str,
    options: GradeOptions,
    progress: Callable[[int, int], None] = lambda done, total: None,
    launcher: Launcher | None = None,
) -> Summary:
    lab = master.load(course, name)
    require_clean(lab)
    with course.lock(lab.name), open_book(course) as book, ExitStack() as stack:
        book.sync(lab)
        students = course.submitters(lab.name, options.students)
        recorded = {} if options.force or options.rerun else book.stamps(lab.name)
        stale = _stale(course, lab, students, recorded, _is_confined(course, options))
        executed = done = 0
        other_settings = []
        if stale:
            progress(0, len(stale))
            pool = Pool(course.limits, course.private_paths(), launcher)
            grader = _ClassGrader(course, lab, options, book.answered(lab.name), pool, stack)
            for batch in grader.grade_all(stale):
                # The stamp goes in last: a run killed before it does this student again.
                for graded in batch:
                    feedback.write_autograded(course, lab, graded)
                book.save(lab, batch)
                progress(done := done + len(batch), len(stale))
            executed, other_settings = grader.executed, grader.submissions.other_settings
            stack.close()  # With its threads gone, the pages can be shared among the cores.
        book.store_penalties(lab)  # The policy may have changed.
        results = book.results(lab, options.students)
        feedback.refresh(course, lab, results, force=options.force or options.rewrite)
        report.refresh(course, lab, results if options.students is None else ())
        return Summary(results, done, executed, other_settings)


def _stale(
    course: Course, lab: Lab, students: list[str], recorded: dict[str, str], confined: bool
) -> dict[str, HandIn]:
    """The work of each student whose marks are not what today's software would make of it."""
    stamps = Stamps(course, lab)
    # Marks that were given unconfined, because confinement refused something, are not undone.
    current = {_software(confined), _software(confined=False)}
    return {
        student: hand_in
        for student in students
        if (hand_in := stamps.hand_in(student))
        if recorded.get(student) not in {stamps.of(hand_in, software) for software in current}
        or not course.folder("autograded", lab.name, student).is_dir()
    }


def _is_confined(course: Course, options: GradeOptions) -> bool:
    return not (options.unconfined or course.unconfined)


def cannot_confine(fault: str, command: str) -> SkewgradeError:
    return SkewgradeError(
        f"Students' code cannot be confined on this machine ({fault}), so none was run. "
        "Grade on Linux 5.13 or later with Landlock and libseccomp. To run it with all of "
        f"your own rights instead, use `skewgrade {command} --unconfined`."
    )


def _software(confined: bool) -> str:
    return versions.installed() + ("" if confined else "-unconfined")


class _ClassGrader:
    """Takes submissions from their folders to their marks, many at a time. Records nothing."""

    def __init__(
        self,
        course: Course,
        lab: Lab,
        options: GradeOptions,
        answered: set[str],
        pool: Pool,
        stack: ExitStack,
    ) -> None:
        self._course, self._lab, self._limits = course, lab, course.limits
        self._stamps, self._answered = Stamps(course, lab), answered
        self._confined = confined = _is_confined(course, options)
        self._threads = stack.enter_context(ThreadPoolExecutor(max_workers=4096))
        # Entered after the threads, so closed before them: that is what ends a running job.
        place: Pool | Cluster = stack.enter_context(pool)
        fault = pool.confinement_fault() if confined else ""
        if options.scheduler:
            place = stack.enter_context(closing(Cluster(options.scheduler, course)))
        elif fault:
            raise cannot_confine(fault, "grade")
        self._width, self.executed = place.size, 0

        def counted(job: Job, libraries: Sequence[str], confined: bool) -> Outcome:
            self.executed += 1
            return place.run(job, libraries, confined)

        own = Runner(pool.run, confined and not fault, reuse=not options.force)
        students = Runner(counted, confined, reuse=not (options.force or options.rerun))
        release_folder.remember(course, lab)
        self.submissions = SubmissionGrader(course, lab, own, students)

    def grade_all(self, hand_ins: dict[str, HandIn]) -> Iterator[list[Graded]]:
        """Grade in small batches, with few submissions in memory whatever the class's size."""
        waiting = iter(hand_ins.items())
        running: set[Future[Graded]] = set()
        batch: list[Graded] = []
        since = time.monotonic()
        while True:
            # Spare threads keep the cores busy while others wait for a twin's identical job.
            more = islice(waiting, 4 * self._width - len(running))
            running.update(self._threads.submit(self._read_and_grade, *item) for item in more)
            finished, running = wait(running, _SECONDS_A_BATCH, FIRST_COMPLETED)
            batch += (future.result() for future in finished)
            is_over = not finished and not running
            if batch and (
                is_over or len(batch) >= 32 or time.monotonic() - since > _SECONDS_A_BATCH
            ):
                yield batch
                batch, since = [], time.monotonic()
            if is_over:
                return

    def _read_and_grade(self, student: str, hand_in: HandIn) -> Graded:
        folder = self._course.folder("submitted", self._lab.name, student)
        try:
            submission = added_exercises.read(
                self._lab, self.submissions.known, student, load(folder, self._limits), self._limits
            )
            return self._grade(submission, self._stamps.of(hand_in, _software(self._confined)))
        except SkewgradeError, OSError:
            raise  # The machine's fault, which would strike every student.
        except Exception as error:
            trace = self._course.state / "failures" / self._lab.name / f"{student}.txt"
            write_atomically(trace, traceback.format_exc().encode(errors="replace"))
            note = (
                f"skewgrade failed on this submission ({type(error).__name__}): see "
                f"{trace.relative_to(self._course.root)}."
            )
            stamp = self._stamps.of(hand_in, software=FAILED)
            when, _ = load(folder, self._limits).handed_in()
            return Graded(student, Status.UNREADABLE, (note,), (), when, stamp)

    def _grade(self, submission: Submission, stamp: str) -> Graded:
        graded, student = self.submissions.grade(submission, stamp), submission.student
        if graded.notebooks and not intake.is_answered(submission.notebooks):
            was_answered = student in self._answered
            if found := earlier_work.find(self._course, self._lab, student, was_answered):
                note = f"No answer is filled in, but earlier work had some: see {found}."
                return replace(graded, status=Status.REVIEW, notes=(*graded.notes, note))
        return graded
