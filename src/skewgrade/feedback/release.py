"""`nbgrader release_feedback`, such that one odd submission never stops the others'."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from skewgrade.course import Course
from skewgrade.feedback import receipt
from skewgrade.files import write_atomically
from skewgrade.intake.folder import SECRET

MOST_NAMES = 20
"""Each name costs a copy of the page."""


class ReleaseFeedback(ExchangeReleaseFeedback):
    def copy_files(self) -> None:
        course = Course(self.coursedir, self.config)
        lab = self.coursedir.assignment_id
        chosen = self.coursedir.student_id or "*"
        excluded = self.coursedir.student_id_exclude.split(",")
        released = 0
        for student in course.submitters(lab):
            if Path(student).match(chosen) and student not in excluded:
                released += self._release(course, lab, student)
        self.log.info("Released feedback on %s to %d student(s).", lab, released)

    def _release(self, course: Course, lab: str, student: str) -> bool:
        folder = course.folder("feedback", lab, student)
        pages = {path.stem: path for path in sorted(folder.glob("*.html"))}
        if not pages:
            self.log.warning("%s has no feedback yet. Run `skewgrade grade %s`.", student, lab)
            return False
        secret = receipt.read(folder / SECRET)
        if secret is None:
            self.log.warning(
                "%s did not hand in through the exchange, so cannot fetch feedback from it. "
                "Send them the page in %s.",
                student,
                folder,
            )
            return False
        # Students ask for feedback by their own files' names, and Assignment List offers it
        # only when every notebook that they handed in has some.
        first = next(iter(pages.values()))
        handed_in = sorted(course.folder("submitted", lab, student).glob("*.ipynb"))
        for name in {*pages, *(path.stem for path in handed_in[:MOST_NAMES])}:
            key = notebook_hash(secret=secret, notebook_id=name.encode(errors="replace").decode())
            target = Path(self.dest_path, f"{key}.html")
            write_atomically(target, pages.get(name, first).read_bytes())
            target.chmod(0o644)  # Whatever the umask: the unguessable name keeps it private.
        return True
