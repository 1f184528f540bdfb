"""`nbgrader collect`, which goes by who owns a hand-in and not by its name."""

from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect
from traitlets import Dict, Unicode, default

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.intake.collect.exchange import Exchange
from skewgrade.intake.collect.submitted_folder import Report
from skewgrade.workflows.collect import from_exchange


class Collect(ExchangeCollect):
    accounts = Dict(Unicode(), help="Students' ids by Unix user name.").tag(config=True)

    @default("update")
    def _update_default(self) -> bool:
        return True  # Nothing is lost by it, since the earlier submission is kept.

    def start(self) -> None:
        try:
            report = self.collect()
        except SkewgradeError as error:
            self.fail(str(error))
        for remark in report.remarks:
            self.log.warning("%s", remark)
        self.log.info("%s", report.summary(self.coursedir.assignment_id))

    def collect(self) -> Report:
        course = Course(self.coursedir, self.config)
        inbound = Path(self.root, self.coursedir.course_id, "inbound")
        rules = self.accounts, self.check_owner, self.update, self.before_duedate
        lab = course.require_lab(self.coursedir.assignment_id)
        return from_exchange(course, lab, Exchange(inbound, *rules))
