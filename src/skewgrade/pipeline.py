"""Grading a class: intake -> execute -> judge -> record -> feedback."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

from skewgrade import feedback, intake
from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.examiner import Examiner, Runner
from skewgrade.execute import versions
from skewgrade.execute.pool import Pool
from skewgrade.files import digest
from skewgrade.lab import master, proof
from skewgrade.model import Graded, Lab, Result, Status, Submission
from skewgrade.record import open_book

log = logging.getLogger("skewgrade")
_SECONDS_A_BATCH = 0.5


@dataclass(frozen=True)
class Options:
    students: Sequence[str] | None = None
    rerun: bool = False
    """Run students' code even where a result is stored."""
    force: bool = False
    """That, and compute the references again too."""
    unconfined: bool = False
    scheduler: str | None = None


@dataclass(frozen=True)
class Summary:
    results: list[Result]
    graded: int
    """The submissions that were new, or whose lab had changed."""
    executed: int
    """The notebooks that had to be run for them."""


def grade(
    course: Course,
    name: str,
    options: Options,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    lab = master.load(course, name)
    with course.lock(lab.name), open_book(course) as book, ExitStack() as stack:
        book.sync(lab)
        students = _chosen(course, lab, options.students)
        stamps = _stale(
            course, lab, students, {} if options.force or options.rerun else book.stamps(lab.name)
        )
        executed = done = 0
        if stamps:
            progress(0, len(stamps))
            marker = _Marker(course, lab, options, stack)
            for batch in marker.mark_all(stamps):
                # The stamp goes in last: a run killed before it does this student again.
                for graded in batch:
                    feedback.write_autograded(course, lab, graded)
                book.save(lab, batch)
                results = book.results(lab, [graded.student for graded in batch])
                feedback.refresh(course, lab, results, force=options.force)
                progress(done := done + len(batch), len(stamps))
            executed = marker.executed
        results = book.results(lab, options.students)
        feedback.refresh(course, lab, results)
        return Summary(results, done, executed)


def _chosen(course: Course, lab: Lab, wanted: Sequence[str] | None) -> list[str]:
    students = course.submitters(lab.name)
    if unknown := sorted(set(wanted or ()) - set(students)):
        folder = course.folder("submitted", lab.name, unknown[0])
        raise SkewgradeError(f"{unknown[0]!r} has not handed in {lab.name}: there is no {folder}.")
    return students if wanted is None else sorted(set(wanted))


def _stale(
    course: Course, lab: Lab, students: list[str], recorded: dict[str, str]
) -> dict[str, str]:
    """The new stamp of each student whose marks are not those of their present work."""
    limits = course.limits
    common = digest(lab.digest, versions.installed(), limits, _students_files(course, lab))
    stale = {}
    for student in students:
        folder = course.folder("submitted", lab.name, student)
        stamp = digest(common, intake.fingerprint(folder, limits))
        if (
            stamp != recorded.get(student)
            or not course.folder("autograded", lab.name, student).is_dir()
        ):
            stale[student] = stamp
    return stale


def _students_files(course: Course, lab: Lab) -> list[str]:
    """The lab's files that students are meant to edit, as nbgrader's setting names them."""
    return list(course.config.Autograde.get("exclude_overwriting", {}).get(lab.name, []))


class _Marker:
    """Takes submissions from their folders to their marks, many at a time. Writes nothing."""

    def __init__(self, course: Course, lab: Lab, options: Options, stack: ExitStack) -> None:
        self._course, self._lab, self._limits = course, lab, course.limits
        self._confined = not (options.unconfined or course.unconfined)
        self._reuse = not (options.force or options.rerun)
        self._threads = stack.enter_context(ThreadPoolExecutor(max_workers=4096))
        # Entered after the threads, so closed before them: that is what ends a running job.
        pool = stack.enter_context(Pool(self._limits, course.private_folders()))
        self._runner: Runner = pool.run
        self._width = pool.size
        fault = pool.confinement_fault() if self._confined else ""
        if options.scheduler:
            from skewgrade.execute.cluster import Cluster

            cluster = stack.enter_context(Cluster(options.scheduler, course))
            self._runner, self._width = cluster.run, cluster.size
        elif fault:
            raise SkewgradeError(
                f"Students' code cannot be confined on this machine ({fault}), so none was run. "
                "Grade on Linux 5.13 or later with Landlock and libseccomp. To run it with all of "
                "your own rights instead, use `skewgrade grade --unconfined`."
            )
        self._examiner = Examiner(course, lab, pool, force=options.force)
        proof.require_fair(self._examiner, lab, pool, confined=self._confined and not fault)
        self._own_jobs = self._examiner.executed

    @property
    def executed(self) -> int:
        return self._examiner.executed - self._own_jobs

    def mark_all(self, stamps: dict[str, str]) -> Iterator[list[Graded]]:
        """In small batches as they finish, with few in memory whatever the size of the class."""
        waiting = iter(stamps.items())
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

    def _mark(self, student: str, stamp: str) -> Graded:
        folder = self._course.folder("submitted", self._lab.name, student)
        try:
            return self._examine(intake.read(self._lab, student, folder, self._limits), stamp)
        except (SkewgradeError, OSError):
            raise  # The machine's fault, which would strike every student.
        except Exception as error:
            log.debug("Grading %s failed", student, exc_info=True)
            note = f"skewgrade failed on this submission ({type(error).__name__}). Mark it by hand."
            return Graded(student, Status.UNREADABLE, (note,), (), None, stamp="failed")

    def _examine(self, submission: Submission, stamp: str) -> Graded:
        editable = _students_files(self._course, self._lab)
        files = dict(self._lab.files)
        files.update((n, c) for n, c in submission.files.items() if n not in files or n in editable)
        status, notes, notebooks = submission.status, list(submission.notes), []
        for work in submission.notebooks:
            graded, verdict, more = self._examiner.examine(
                work, files, self._runner, self._confined, self._reuse
            )
            status = status.or_worse(verdict)
            notes += more
            notebooks.append(graded)
        return Graded(
            submission.student, status, tuple(notes), tuple(notebooks), submission.timestamp, stamp
        )
