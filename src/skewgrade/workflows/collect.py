"""Collecting a lab for the students of the gradebook."""

import os
from datetime import timedelta
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.gradebook import read_book
from skewgrade.intake.collect.exchange import Exchange
from skewgrade.intake.collect.owners import Owners
from skewgrade.intake.collect.submitted_folder import Collected
from skewgrade.lms import download


def from_exchange(course: Course, lab: str, exchange: Exchange) -> Collected:
    if not course.directory.course_id or not os.access(exchange.inbound, os.R_OK | os.X_OK):
        raise SkewgradeError(
            f"The exchange has no {exchange.inbound} that you can read. Release the lab first, "
            "check c.Exchange.root and the course's id, or name a Canvas or Moodle download."
        )
    with read_book(course) as book:
        owners, due, extensions = Owners(book.students()), book.due(lab), book.extensions(lab)
    return exchange.collect(
        course, lab, owners, lambda student: due and due + extensions.get(student, timedelta())
    )


def from_download(course: Course, lab: str, path: Path) -> Collected:
    with read_book(course) as book:
        students = book.students()
    return download.collect(course, lab, path, students)
