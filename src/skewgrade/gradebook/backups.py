"""Copies of the gradebook, and noticing that it has lost what they hold."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select, table

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import digest
from skewgrade.core.model import STATE
from skewgrade.gradebook import bulk
from skewgrade.gradebook.connection import Sql

KEPT = 20
_NEWEST_KEPT = 5
_MARKS = "-marks-"
"""What a copy has in its name if it was made for people's marks. Their digest follows."""


class Backups:
    def __init__(self, course: Course, mode: int) -> None:
        self._gradebook, self._course, self._mode = course.gradebook, course, mode
        self.folder = course.root / STATE / "backups"

    def make(self, label: str = "") -> None:
        """Copy what is committed. A writer calls this before its first change."""
        name = f"gradebook-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{label}.db"
        partial = self.folder / f".{name}.partial"
        try:
            (self._course.state / self.folder.name).mkdir(exist_ok=True)
            partial.touch(self._mode)
            # SQLite cannot copy through a connection that is writing.
            with (
                closing(sqlite3.connect(self._gradebook, timeout=60)) as source,
                closing(sqlite3.connect(partial)) as copy,
            ):
                source.backup(copy)
            partial.replace(self.folder / name)
            self._prune()
        except (OSError, sqlite3.OperationalError) as error:
            partial.unlink(missing_ok=True)
            raise SkewgradeError(
                f"The gradebook cannot be backed up in {self.folder}: "
                f"{getattr(error, 'strerror', error)}. Check that folder and the free space."
            ) from error

    def label_if_due(self, sql: Sql) -> str:
        """The label for a new copy if people's marks differ from those of the last, or nothing."""
        given = bulk.all_by_hand(sql)
        label, copies = f"{_MARKS}{digest(given)[:12]}", self._of_marks()
        return label if (label not in copies[-1].name if copies else any(given)) else ""

    def require_no_loss(self, sql: Sql, tables: set[str]) -> None:
        """nbgrader makes a new gradebook wherever it finds none, so an empty one proves little."""
        holders = tables & {"grade", "skewgrade_set_aside", "skewgrade_whole_mark"}
        is_empty = not any(sql.run(select(1).select_from(table(n))).first() for n in holders)
        if is_empty and (copies := self._of_marks()):
            raise SkewgradeError(
                f"The gradebook {self._gradebook} is gone or empty, though people had given marks. "
                f"Stop formgrader, copy {copies[-1]} in its place, and grade again. To start "
                f"afresh instead, move it and {self.folder} away."
            )

    def _of_marks(self) -> list[Path]:
        return sorted(self.folder.glob(f"gradebook-*{_MARKS}*.db"))

    def _prune(self) -> None:
        """Delete old copies, but for the newest few and, of marking, each earlier hour's last."""
        of_marks = self._of_marks()
        others = sorted(set(self.folder.glob("gradebook-*.db")).difference(of_marks))
        hourly = {path.name[: len("gradebook-20270115-23")]: path for path in of_marks}
        kept = {*others[-KEPT:], *[*hourly.values()][-KEPT:], *of_marks[-_NEWEST_KEPT:]}
        for old in {*of_marks, *others} - kept:
            old.unlink(missing_ok=True)
