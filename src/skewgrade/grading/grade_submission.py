"""Marking a notebook on today's lab with its own release's settings, and then on that release."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from skewgrade.core.course import Course
from skewgrade.core.errors import MachineFault, SkewgradeError
from skewgrade.core.files import digest
from skewgrade.core.model import GradedWork, Lab, Settings, Status, Submission, Work
from skewgrade.grading import earlier_release, proof, release_settings
from skewgrade.grading.grade_notebook import Examiner, Runner
from skewgrade.grading.jobs import beside, solved
from skewgrade.grading.marks import lost_tests
from skewgrade.intake import releases
from skewgrade.intake.added_exercises import transplant
from skewgrade.intake.releases import Release
from skewgrade.lab import master
from skewgrade.sandbox.pool import Pool

Examined = tuple[GradedWork, Status, list[str]]


@dataclass(frozen=True)
class Bench:
    """Where and how notebooks are run."""

    pool: Pool
    """Runs the instructor's code, on this machine."""
    can_confine: bool
    runner: Runner
    """Runs students' code."""
    confined: bool
    force: bool
    reuse: bool


@dataclass(frozen=True)
class _Files:
    handed_in: Mapping[str, bytes]
    added: Mapping[str, bytes]
    """The notebooks and what they have saved, which go over any other file."""


@dataclass(frozen=True)
class _Edition:
    lab: Lab
    examiner: Examiner | None
    """None if its references cannot be computed."""
    failed: frozenset[str] = frozenset()
    """For an earlier release, the ids of the tests that today's solution does not pass on it."""


class Editions:
    """Today's lab, and others as students turn out to need them. Safe to call from many threads."""

    def __init__(self, course: Course, lab: Lab, bench: Bench) -> None:
        self._course, self._lab, self._bench = course, lab, bench
        self.known = releases.known(course, lab.name)
        self._lock, self._own_jobs = threading.Lock(), 0
        self._made: dict[object, _Edition | None] = {lab.settings: self._fair(lab, "")}

    @property
    def executed(self) -> int:
        """How many of students' notebooks have been run rather than found in the store."""
        examiners = (each.examiner for each in self._made.values() if each and each.examiner)
        return sum(each.executed for each in examiners) - self._own_jobs

    @property
    def other_settings(self) -> list[Settings]:
        """Those of earlier releases that some work was graded with."""
        used = (key for key, made in self._made.items() if made and key != self._lab.settings)
        return [key for key in used if isinstance(key, Settings)]

    def examine(self, submission: Submission) -> Iterator[Examined]:
        """Its notebooks in turn, each with the files that those before it saved."""
        added = beside(submission.notebooks, {**self._lab.files, **submission.files})
        for work in submission.notebooks:
            graded, status, notes = self._notebook(work, _Files(submission.files, added))
            added = {**added, **graded.saved}
            yield replace(graded, saved={}), status, notes

    def _notebook(self, work: Work, own_files: _Files) -> Examined:
        wanted, doubt = release_settings.of(work, self._lab, self.known)
        edition = self._once(wanted, lambda: self._with_settings(wanted))
        if edition is None:
            edition = self._made[self._lab.settings]
            doubt = (
                f"The notebook has {wanted}, with which the lab no longer works. "
                f"It was graded with {self._lab.settings}."
            )
        assert edition
        graded, status, notes = self._examine(edition, work, own_files)
        doubts = [doubt] if doubt else []
        for release in earlier_release.nearest(work, self.known):
            if lost_tests(graded.work, graded.marks):
                graded = self._on_release(edition.lab, release, graded, own_files, doubts)
        return graded, Status.REVIEW if doubts else status, [*notes, *dict.fromkeys(doubts)]

    def _on_release(
        self,
        lab: Lab,
        release: Release,
        graded: GradedWork,
        own_files: _Files,
        doubts: list[str],
    ) -> GradedWork:
        """Give back what a change of the lab has cost, and add to `doubts` where one may have."""
        work, marks = graded.work, dict(graded.marks)
        then = self._once(
            (lab.settings, release.name, work.master.name),
            lambda: self._earlier(earlier_release.edition(lab, work.master, release), release),
        )
        better = self._examine(then, work, own_files)[0].marks if then and then.examiner else {}
        for test in lost_tests(work, marks):
            name = str(test.grade_id)
            if name in better and (better[name].score or 0) > (marks[name].score or 0):
                marks[name] = better[name]
                doubts.append(f"Marked {name} with the code and files of the student's release.")
            elif (then and test.id in then.failed) or earlier_release.asks_otherwise(
                test, work.master, release
            ):
                doubts.append(
                    f"'{name}' did not pass, but has changed since the student's release."
                )
        return replace(graded, marks=marks)

    def _examine(self, edition: _Edition, work: Work, own_files: _Files) -> Examined:
        lab, bench = edition.lab, self._bench
        handed_in = own_files.handed_in.items()
        theirs = {n: c for n, c in handed_in if n not in lab.files or n in lab.students_files}
        files = {**lab.files, **theirs, **own_files.added}
        notebook = next(each for each in lab.notebooks if each.name == work.master.name)
        work = work if notebook is work.master else transplant(work, notebook)
        assert edition.examiner
        return edition.examiner.examine(work, files, bench.runner, bench.confined, bench.reuse)

    def _once(self, key: object, make: Callable[[], _Edition | None]) -> _Edition | None:
        if key not in self._made:
            with self._lock:
                if key not in self._made:
                    self._made[key] = make()
        return self._made[key]

    def _fair(self, lab: Lab, name: str) -> _Edition:
        bench = self._bench
        examiner = Examiner(self._course, lab, bench.pool, force=bench.force, edition=name)
        proof.require_fair(examiner, lab, bench.pool, bench.can_confine)
        self._own_jobs += examiner.executed
        return _Edition(lab, examiner)

    def _with_settings(self, wanted: Settings) -> _Edition | None:
        try:
            lab = master.load(self._course, self._lab.name, wanted)
            return self._fair(lab, digest(wanted)[:16])
        except MachineFault:
            raise
        except SkewgradeError:
            return None

    def _earlier(self, lab: Lab | None, release: Release) -> _Edition | None:
        if lab is None:
            return None
        bench, (notebook,) = self._bench, lab.notebooks
        name = digest(lab.settings, release.name, notebook.name)[:16]
        try:
            examiner = Examiner(self._course, lab, bench.pool, force=bench.force, edition=name)
        except MachineFault:
            raise
        except SkewgradeError:
            return _Edition(lab, None, frozenset(cell.id for cell in notebook.cells))
        work = solved(notebook)
        solution, _, _ = examiner.examine(work, lab.files, bench.pool.run, bench.can_confine)
        self._own_jobs += examiner.executed
        return _Edition(lab, examiner, frozenset(t.id for t in lost_tests(work, solution.marks)))
