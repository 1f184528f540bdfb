"""Putting into the exchange the feedback of each student whose mark is final."""

import logging
from pathlib import Path

from nbgrader.utils import notebook_hash

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_atomically
from skewgrade.core.model import Lab
from skewgrade.core.untrusted_folder import SECRET
from skewgrade.gradebook import finality, read_book
from skewgrade.pages import feedback, receipt

MOST_NAMES = 20
"""The most notebooks of one student that feedback is filed under, at a copy each."""


def hand_back(course: Course, lab: Lab, folder: Path, log: logging.Logger) -> None:
    """Copy final feedback to the exchange's `folder`, and tell `log` who gets none and why."""
    with course.lock(lab.name), read_book(course) as book:
        results = book.results(lab, course.chosen_students(course.submitters(lab.name)))
        feedback.refresh(course, lab, results)
        held, released = [], 0
        for result in results:
            targets = _targets(course, lab, result.student.id, folder)
            # The page for unreadable work shows no mark, and tells its student to hand in again.
            if result.held and result.status.has_score:
                held.append(result)
                for target in targets:  # A page that went out earlier is no longer right.
                    target.unlink(missing_ok=True)
            elif targets:
                released += 1
                for target, page in targets.items():
                    write_atomically(target, page.read_bytes())
                    target.chmod(0o644)  # Whatever the umask: its unguessable name is its lock.
            else:
                log.warning(
                    "%s did not hand in through the exchange, so cannot fetch feedback from it. "
                    "Send them the page in %s.",
                    result.student.id,
                    course.folder("feedback", lab.name, result.student.id),
                )
    for line in finality.describe(held):
        log.warning("Held back. %s", line)
    if held and len(held) == len(results):
        raise SkewgradeError(f"No feedback on {lab.name} was released, as no mark is final.")
    log.info("Released feedback on %s to %d student(s).", lab.name, released)


def _targets(course: Course, lab: Lab, student: str, exchange: Path) -> dict[Path, Path]:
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
        exchange / f"{key}.html": pages.get(name, first)
        for name in {*pages, *(path.stem for path in handed_in)}
        for spelt in [name.encode(errors="replace").decode()]
        for key in [notebook_hash(secret=secret, notebook_id=spelt)]
    }
