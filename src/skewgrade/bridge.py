"""Pointing nbgrader's commands and formgrader's buttons at our one way to build and grade.

nbgrader's loop over students is not configurable, and before any preprocessor runs it has refused
a renamed notebook and copied whatever a student's symbolic links point to. The one object that a
converter makes from the configuration before that loop is its exporter. So our exporters do the
converter's whole job when they are made, and leave its loop nothing to do.
"""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException
from traitlets.config import Config

from skewgrade.errors import SkewgradeError
from skewgrade.feedback.config import configure as configure_pages
from skewgrade.hub.owner import switch

if TYPE_CHECKING:
    from skewgrade.course import Course


def configure(config: Config) -> None:
    """Call this in nbgrader_config.py."""
    if Path(sys.argv[0]).name == "nbgrader":
        switch("nbgrader")
    # To make a gradebook nbgrader runs `alembic`, which an environment not activated lacks.
    if not shutil.which("alembic"):
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    configure_pages(config)
    config.ExchangeFactory.collect = "skewgrade.collect.exchange.Collect"
    config.GenerateAssignment.exporter_class = f"{__name__}.Build"
    config.Autograde.exporter_class = f"{__name__}.Grade"
    config.GenerateFeedback.exporter_class = f"{__name__}.Feedback"


class _WholeJob(Exporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        from skewgrade.course import Course

        super().__init__(parent=parent, **options)
        self.converter = parent
        parent.assignments = {}
        course = Course(parent.coursedir, parent.config)
        try:
            labs = [
                lab for lab in course.labs() if fnmatchcase(lab, parent.coursedir.assignment_id)
            ]
            for lab in labs or [course.require_lab(parent.coursedir.assignment_id)]:
                self.work(course, lab)
        except SkewgradeError as error:
            parent.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def work(self, course: Course, lab: str) -> None:
        raise NotImplementedError

    def students(self, course: Course, lab: str) -> list[str]:
        pattern, excluded = course.directory.student_id, course.directory.student_id_exclude
        return [
            student
            for student in course.submitters(lab)
            if (student == pattern or fnmatchcase(student, pattern))
            and student not in excluded.split(",")
        ]


class Build(_WholeJob):
    def work(self, course: Course, lab: str) -> None:
        from skewgrade.lab.build import build_all

        for built in build_all(course, [lab]):
            self.converter.log.info("Proved %s and wrote its release", built.name)


class Grade(_WholeJob):
    def work(self, course: Course, lab: str) -> None:
        from skewgrade.pipeline import Options, grade

        options = Options(self.students(course, lab), rerun=self.converter.force)
        for result in grade(course, lab, options).results:
            score = "no score" if result.score is None else f"{result.score:g}/{result.max_score:g}"
            self.converter.log.info(
                "%s: %s, %s. %s", result.student.id, result.status, score, " ".join(result.notes)
            )


class Feedback(_WholeJob):
    def work(self, course: Course, lab: str) -> None:
        from skewgrade import feedback
        from skewgrade.lab import master
        from skewgrade.record import open_book

        loaded = master.load(course, lab)
        with course.lock(lab), open_book(course) as book:
            results = book.results(loaded, self.students(course, lab))
            feedback.refresh(course, loaded, results, force=self.converter.force)
        self.converter.log.info("The feedback of %d students is up to date", len(results))
