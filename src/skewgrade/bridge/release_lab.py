"""`nbgrader release_assignment`, which copies release/ only if that is still clean."""

from nbgrader.exchange.default import ExchangeReleaseAssignment

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.lab import master, release_folder


class ReleaseLab(ExchangeReleaseAssignment):
    def copy_files(self) -> None:
        course = Course(self.coursedir, self.config)
        try:
            lab = master.load(course, self.coursedir.assignment_id)
            release_folder.require_clean_on_disk(course, lab)
            with course.lock(lab.name):
                release_folder.remember(course, lab)
        except SkewgradeError as error:
            self.fail(str(error))
        super().copy_files()
