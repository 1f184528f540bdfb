"""Collecting from nbgrader's exchange, believing nothing that a student can set.

A hand-in's name and its timestamp.txt are the student's own claims. Its Unix owner and its ctime
are the system's.
"""

import os
import pwd
import stat
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect
from traitlets import Dict, Unicode, default

from skewgrade import intake, timestamps
from skewgrade.collect import earlier_work
from skewgrade.collect.owners import Owners, Unmatched
from skewgrade.collect.senders import EXCHANGE, Sender
from skewgrade.collect.shelf import Report, Shelf, open_shelf
from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.files import digest
from skewgrade.intake.folder import TIMESTAMP, Contents, load
from skewgrade.intake.notes import shorten
from skewgrade.lab import master
from skewgrade.model import Lab
from skewgrade.record import open_book

MOST_HAND_INS = 100
"""How many of one student's hand-ins to a lab are looked at, from the newest."""
_HONEST_DELAY = timedelta(minutes=5)


class Collect(ExchangeCollect):
    accounts = Dict(
        Unicode(), help="Students' ids by Unix user name, where the two differ. Others are refused."
    ).tag(config=True)

    @default("update")
    def _update_default(self) -> bool:
        return True  # Nothing is lost by it, since the earlier submission is kept.

    def start(self) -> None:
        """What `nbgrader collect` and formgrader's button call."""
        try:
            report = self.collect()
        except SkewgradeError as error:
            self.fail(str(error))
        for remark in report.remarks:
            self.log.warning("%s", remark)
        self.log.info("%s", report.summary(self.coursedir.assignment_id))

    def collect(self) -> Report:
        course = Course(self.coursedir, self.config)
        lab = course.require_lab(self.coursedir.assignment_id)
        inbound = Path(self.root, self.coursedir.course_id, "inbound")
        if not self.coursedir.course_id or not os.access(inbound, os.R_OK | os.X_OK):
            raise SkewgradeError(
                f"The exchange has no {inbound} that you can read. Release the lab first, check "
                "c.Exchange.root and the course's id, or name a Canvas or Moodle download."
            )
        with open_book(course, create=False) as book:
            owners = Owners(book.students())
            due, extensions = book.due(lab) if self.before_duedate else None, book.extensions(lab)
        loaded = cache(partial(master.load, course, lab))
        with open_shelf(course, lab) as shelf:
            names = {path.name for path in inbound.iterdir() if f"+{lab}+" in path.name}
            found = self._by_student(inbound, lab, owners, shelf.report)
            chosen = course.chosen(found)
            names -= {path.name for other in found.keys() - chosen for path, _ in found[other]}
            for student in chosen:
                deadline = due and due + extensions.get(student, timedelta())
                passed_over = self._take(course, shelf, student, found[student], deadline)
                if passed_over:
                    _keep_answers(course, loaded, shelf, student, passed_over)
            shelf.ledger.looked_at.update(dict.fromkeys(names, str(inbound)))
            return shelf.report

    def _by_student(
        self, inbound: Path, lab: str, owners: Owners, report: Report
    ) -> dict[str, list[tuple[Path, os.stat_result]]]:
        found = defaultdict(list)
        for path in sorted(inbound.iterdir()):
            claimed, is_this_lab, _ = path.name.partition(f"+{lab}+")
            if not is_this_lab or not os.path.lexists(path):
                continue
            status, name = path.lstat(), shorten(path.name, 200)
            user = _user_name(status.st_uid)
            student = self.accounts.get(user, "") if self.accounts else user
            if self._is_instructors(path, status) or not self.check_owner:
                student = claimed
            if not stat.S_ISDIR(status.st_mode):
                report.remarks.append(f"Not collected: {name} is a link or a file, not a folder.")
                continue
            try:
                student = owners.whose(Sender(EXCHANGE, student)).id
            except Unmatched as cause:
                owner = user or f"user {status.st_uid}"
                report.remarks.append(f"Not collected: {name}, of {owner}, {cause}.")
                continue
            if claimed.casefold() not in (student.casefold(), user.casefold()):
                report.remarks.append(f"{name} belongs to {student}, and counts for them.")
            found[student].append((path, status))
        return found

    def _take(
        self,
        course: Course,
        shelf: Shelf,
        student: str,
        hand_ins: list[tuple[Path, os.stat_result]],
        due: datetime | None,
    ) -> list[tuple[Path, os.stat_result]]:
        """Collect the hand-in that counts. If it is new and has rivals, returns them all."""
        hand_ins.sort(key=lambda hand_in: hand_in[1].st_ctime, reverse=True)
        if older := len(hand_ins[MOST_HAND_INS:]):
            shelf.report.remarks.append(f"{student}: the oldest {older} hand-ins were not opened.")

        def dated(path: Path, status: os.stat_result) -> tuple[datetime, Contents]:
            contents = load(path, course.limits, owner=status.st_uid)
            if self._is_instructors(path, status) and (claim := _claim(contents)):
                return claim, contents
            changed = datetime.fromtimestamp(max(contents.changed, status.st_ctime), UTC)
            # A later chmod, backup or restore moves ctime, and must not make the same work late.
            key = digest(path.name, status.st_uid, contents.files)
            first = shelf.ledger.first_seen.setdefault(
                key, changed.replace(tzinfo=None).isoformat()
            )
            return datetime.fromisoformat(first), contents

        when, contents = max(
            (dated(*hand_in) for hand_in in hand_ins[:MOST_HAND_INS]),
            key=lambda pair: (due is not None and pair[0] <= due, pair[0]),
        )
        folder = shelf.folder(student)
        if folder.exists() and not (self.update or self.before_duedate):
            shelf.report.unchanged.append(student)
            return []
        if folder.exists() and not shelf.has_collected(student) and not self.before_duedate:
            present = _claim(load(folder, course.limits))
            if present and present >= when:  # Later work that came another way.
                shelf.report.unchanged.append(student)
                return []
        claim = _claim(contents)
        if claim and when - claim > _HONEST_DELAY:
            shelf.report.remarks.append(
                f"{student}: the hand-in says {claim:%Y-%m-%d %H:%M} UTC, but was last changed at "
                f"{when:%Y-%m-%d %H:%M} UTC, which counts."
            )
        contents.files = {
            path: data for path, data in contents.files.items() if path.split("/")[0] != TIMESTAMP
        } | {TIMESTAMP: timestamps.spell(when).encode()}
        shelf.put(student, contents)
        is_new = student not in shelf.report.unchanged[-1:]
        return hand_ins[:MOST_HAND_INS] if is_new and hand_ins[1:] else []

    def _is_instructors(self, path: Path, status: os.stat_result) -> bool:
        """On a machine with one account, the instructor hands in for students and is believed."""
        return not self.accounts and status.st_uid in (os.geteuid(), path.parent.stat().st_uid)


def _keep_answers(
    course: Course,
    loaded: Callable[[], Lab],
    shelf: Shelf,
    student: str,
    hand_ins: list[tuple[Path, os.stat_result]],
) -> None:
    """If the work that counts is blank, keep the newest that was not, for grading to point to."""
    try:
        lab, limits = loaded(), course.limits
    except SkewgradeError:
        return  # A lab that is being edited must not stop work from being collected.
    if intake.has_answers(lab, load(shelf.folder(student), limits), limits):
        return
    others = (load(path, limits, owner=status.st_uid) for path, status in hand_ins)
    worked = next((each for each in others if intake.has_answers(lab, each, limits)), None)
    if worked and not earlier_work.find(course, lab, student, was_answered=False):
        shelf.keep(student, worked)


def _claim(contents: Contents) -> datetime | None:
    with suppress(SkewgradeError):
        return contents.timestamp()
    return None


def _user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return ""
