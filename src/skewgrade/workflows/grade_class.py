"""Grading a class: intake -> execute -> judge -> record -> feedback."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

from skewgrade import intake
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_atomically
from skewgrade.core.model import Graded, Lab, Result, Settings, Status, Submission
from skewgrade.core.untrusted_folder import load
from skewgrade.gradebook import open_book
from skewgrade.gradebook.stamps import HandIn, Stamps
from skewgrade.grading.grade_notebook import Runner
from skewgrade.grading.grade_submission import Bench, Editions
from skewgrade.intake import added_exercises
from skewgrade.intake.collect import earlier_work
from skewgrade.lab import master, release_folder
from skewgrade.lab.secrets import require_clean
from skewgrade.pages import feedback
from skewgrade.sandbox import versions
from skewgrade.sandbox.pool import Pool

_SECONDS_A_BATCH = 0.5


@dataclass(frozen=True)
class Options:
    students: Sequence[str] | None = None
    rerun: bool = False
    """Run students' code even where a result is stored."""
    force: bool = False
    """That, and compute the references again too."""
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
    """Those of earlier releases, which some of them came from and were graded with."""


def grade(
    course: Course,
    name: str,
    options: Options,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    lab = master.load(course, name)
    require_clean(lab)
    with course.lock(lab.name), open_book(course) as book, ExitStack() as stack:
        book.sync(lab)
        students = _chosen(course, lab, options.students)
        recorded = {} if options.force or options.rerun else book.stamps(lab.name)
        stale = _stale(course, lab, students, recorded, _is_confined(course, options))
        executed = done = 0
        other_settings = []
        if stale:
            progress(0, len(stale))
            marker = _Marker(course, lab, options, book.answered(lab.name), stack)
            for batch in marker.mark_all(stale):
                # The stamp goes in last: a run killed before it does this student again.
                for graded in batch:
                    feedback.write_autograded(course, lab, graded)
                book.save(lab, batch)
                results = book.results(lab, [graded.student for graded in batch])
                feedback.refresh(course, lab, results, force=options.force)
                progress(done := done + len(batch), len(stale))
            executed, other_settings = marker.editions.executed, marker.editions.other_settings
        results = book.results(lab, options.students)
        feedback.refresh(course, lab, results, force=options.rewrite)
        return Summary(results, done, executed, other_settings)


def _chosen(course: Course, lab: Lab, wanted: Sequence[str] | None) -> list[str]:
    students = course.submitters(lab.name)
    if unknown := sorted(set(wanted or ()) - set(students)):
        folder = course.folder("submitted", lab.name, unknown[0])
        raise SkewgradeError(f"{unknown[0]!r} has not handed in {lab.name}: there is no {folder}.")
    return students if wanted is None else sorted(set(wanted))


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


def _is_confined(course: Course, options: Options) -> bool:
    return not (options.unconfined or course.unconfined)


def _software(confined: bool) -> str:
    return versions.installed() + ("" if confined else "-unconfined")


class _Marker:
    """Takes submissions from their folders to their marks, many at a time. Records nothing."""

    def __init__(
        self, course: Course, lab: Lab, options: Options, answered: set[str], stack: ExitStack
    ) -> None:
        self._course, self._lab, self._limits = course, lab, course.limits
        self._stamps, self._answered = Stamps(course, lab), answered
        self._confined = confined = _is_confined(course, options)
        self._threads = stack.enter_context(ThreadPoolExecutor(max_workers=4096))
        # Entered after the threads, so closed before them: that is what ends a running job.
        pool = stack.enter_context(Pool(self._limits, course.private_folders()))
        runner: Runner = pool.run
        self._width = pool.size
        fault = pool.confinement_fault() if confined else ""
        if options.scheduler:
            from skewgrade.sandbox.cluster import Cluster

            cluster = stack.enter_context(Cluster(options.scheduler, course))
            runner, self._width = cluster.run, cluster.size
        elif fault:
            raise SkewgradeError(
                f"Students' code cannot be confined on this machine ({fault}), so none was run. "
                "Grade on Linux 5.13 or later with Landlock and libseccomp. To run it with all of "
                "your own rights instead, use `skewgrade grade --unconfined`."
            )
        reuse = not (options.force or options.rerun)
        bench = Bench(pool, confined and not fault, runner, confined, options.force, reuse)
        release_folder.remember(course, lab)
        self.editions = Editions(course, lab, bench)

    def mark_all(self, hand_ins: dict[str, HandIn]) -> Iterator[list[Graded]]:
        """In small batches as they finish, with few in memory whatever the size of the class."""
        waiting = iter(hand_ins.items())
        running: set[Future[Graded]] = set()
        batch: list[Graded] = []
        since = time.monotonic()
        while True:
            # Spare threads keep the cores busy while others wait for a twin's identical job.
            more = islice(waiting, 4 * self._width - len(running))
            running.update(self._threads.submit(self._mark, *item) for item in more)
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

    def _mark(self, student: str, hand_in: HandIn) -> Graded:
        folder = self._course.folder("submitted", self._lab.name, student)
        try:
            submission = added_exercises.read(
                self._lab, self.editions.known, student, folder, self._limits
            )
            return self._examine(submission, self._stamps.of(hand_in, _software(self._confined)))
        except (SkewgradeError, OSError):
            raise  # The machine's fault, which would strike every student.
        except Exception as error:
            report = self._course.state / "failures" / self._lab.name / f"{student}.txt"
            write_atomically(report, traceback.format_exc().encode(errors="replace"))
            note = (
                f"skewgrade failed on this submission ({type(error).__name__}): see "
                f"{report.relative_to(self._course.root)}."
            )
            stamp = self._stamps.of(hand_in, software="failed")  # So the next run tries again.
            when, _ = intake.handed_in_at(load(folder, self._limits))
            return Graded(student, Status.UNREADABLE, (note,), (), when, stamp)

    def _examine(self, submission: Submission, stamp: str) -> Graded:
        student, status, notes = submission.student, submission.status, list(submission.notes)
        notebooks = []
        for graded, verdict, more in self.editions.examine(submission):
            status = status.or_worse(verdict)
            notes += more
            notebooks.append(graded)
        if notebooks and not intake.is_answered(submission.notebooks):
            was_answered = student in self._answered
            if found := earlier_work.find(self._course, self._lab, student, was_answered):
                status = Status.REVIEW
                notes.append(f"No answer is filled in, but earlier work had some: see {found}.")
        return Graded(student, status, tuple(notes), tuple(notebooks), submission.timestamp, stamp)
