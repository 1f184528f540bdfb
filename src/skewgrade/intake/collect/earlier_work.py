"""The submissions that later ones have replaced, in .skewgrade/earlier/."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from skewgrade import intake
from skewgrade.core.course import Course
from skewgrade.core.model import Lab
from skewgrade.core.untrusted_folder import load


def folder(course: Course, lab: str) -> Path:
    return course.state / "earlier" / lab


def new_place(course: Course, lab: str, student: str) -> Path:
    """Where to keep one more of a student's submissions. Its parent exists."""
    place = folder(course, lab) / student / f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S.%fZ}"
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def find(course: Course, lab: Lab, student: str, was_answered: bool) -> Path | None:
    """The student's latest earlier work with an answer in it, by its path in the course.

    Work that `was_answered` when last graded may have been overwritten in submitted/ by hand. Its
    graded copy is then all that is left, and is kept before grading replaces that too.
    """
    for place in sorted((folder(course, lab.name) / student).glob("*"), reverse=True):
        if intake.has_answers(lab, load(place, course.limits), course.limits):
            return place.relative_to(course.root)
    graded = course.folder("autograded", lab.name, student)
    if not was_answered or not intake.has_answers(lab, load(graded, course.limits), course.limits):
        return None
    place = shutil.copytree(graded, new_place(course, lab.name, student), symlinks=True)
    return place.relative_to(course.root)
