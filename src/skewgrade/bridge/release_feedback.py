"""`nbgrader release_feedback`: current pages with final marks, and the cause for everyone else."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from skewgrade import feedback
from skewgrade.course import Course, matching
from skewgrade.errors import SkewgradeError
from skewgrade.feedback import receipt
from skewgrade.files import write_atomically
from skewgrade.intake.folder import SECRET
from skewgrade.lab import master
from skewgrade.model import Lab, Result
from skewgrade.record import finality, open_book

MOST_NAMES = 20
"""Each name costs a copy of the page."""


class ReleaseFeedback(ExchangeReleaseFeedback):
    def copy_files(self) -> None:
        course, asked = Course(self.coursedir, self.config), self.coursedir.assignment_id
        try:
            for lab in matching(course.labs(), asked) or [course.require_lab(asked)]:
                self._hand_back(course, master.load(course, lab))
        except SkewgradeError as error:
            self.fail(str(error))

    def _hand_back(self, course: Course, lab: Lab) -> None:
        with course.lock(lab.name), open_book(course) as book:
            results = book.results(lab, course.chosen(course.submitters(lab.name)))
            feedback.refresh(course, lab, results)
            held = [result for result in results if not _may_go(result)]
            for result in held:  # A page that went out earlier is no longer right.
                for target in self._targets(course, lab, result.student.id):
                    target.unlink(missing_ok=True)
            released = sum(self._release(course, lab, r.student.id) for r in results if _may_go(r))
        for line in finality.describe(held):
            self.log.warning("Held back. %s", line)
        if held and len(held) == len(results):
            raise SkewgradeError(f"No feedback on {lab.name} was released, as no mark is final.")
        self.log.info("Released feedback on %s to %d student(s).", lab.name, released)

    def _release(self, course: Course, lab: Lab, student: str) -> bool:
        targets = self._targets(course, lab, student)
        if not targets:
            self.log.warning(
                "%s did not hand in through the exchange, so cannot fetch feedback from it. "
                "Send them the page in %s.",
                student,
                course.folder("feedback", lab.name, student),
            )
        for target, page in targets.items():
            write_atomically(target, page.read_bytes())
            target.chmod(0o644)  # Whatever the umask: the unguessable name keeps it private.
        return bool(targets)

    def _targets(self, course: Course, lab: Lab, student: str) -> dict[Path, Path]:
        """The student's page for each file in the exchange that they would ask for."""
        submitted = course.folder("submitted", lab.name, student)
        if (secret := receipt.read(submitted / SECRET)) is None:
            return {}
        folder = course.folder("feedback", lab.name, student)
        pages = {each.name: folder / f"{each.name}.html" for each in lab.notebooks}
        # Students ask for feedback by their own files' names, and Assignment List offers it
        # only when every notebook that they handed in has some.
        first = next(iter(pages.values()))
        handed_in = sorted(submitted.glob("*.ipynb"))[:MOST_NAMES]
        return {
            Path(self.dest_path, f"{key}.html"): pages.get(name, first)
            for name in {*pages, *(path.stem for path in handed_in)}
            for spelt in [name.encode(errors="replace").decode()]
            for key in [notebook_hash(secret=secret, notebook_id=spelt)]
        }


def _may_go(result: Result) -> bool:
    """The page for unreadable work shows no mark, and tells its student to hand in again."""
    return not result.held or not result.status.has_score
