"""`nbgrader release_feedback`: current pages with final marks, and the cause for everyone else."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.lab import master
from skewgrade.workflows.hand_back import hand_back


class ReleaseFeedback(ExchangeReleaseFeedback):
    def copy_files(self) -> None:
        course = Course(self.coursedir, self.config)
        try:
            for lab in course.chosen_labs():
                hand_back(course, master.load(course, lab), Path(self.dest_path), self.log)
        except SkewgradeError as error:
            self.fail(str(error))
