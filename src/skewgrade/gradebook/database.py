"""The gradebook's file: making it, checking it, transactions and backups."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from skewgrade.core.course import CONFIG_FILE, STATE, Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.gradebook import schema
from skewgrade.gradebook.backups import Backups

BUSY_SECONDS = 60
_GRADED = f"{STATE}/runs/*"


class Database:
    def __init__(self, course: Course, create: bool) -> None:
        self.course = course
        self.path = _path(course)
        self.mode = 0o660 if course.directory.groupshared else 0o600
        self.backups = Backups(self.path, course, self.mode)
        self._was_absent = absent = not self.path.exists()
        if absent and create:
            try:
                # An empty file is an empty database. Its tables come in one transaction.
                os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, self.mode))
            except OSError as error:
                raise SkewgradeError(
                    f"{self.path} cannot be made: {error.strerror}. Check its folder."
                ) from error
        with self._explaining():
            where = ":memory:" if absent and not create else self.path
            self._connection = sqlite3.connect(where, BUSY_SECONDS, isolation_level=None)

    def prepare(self) -> None:
        """Add whichever tables are absent: all of them, or ours to an older gradebook's."""
        with self.reading() as sql:
            if self.check(sql):
                return
        with self.writing() as sql:
            if not schema.is_ready(sql, self.path):
                if schema.tables(sql):
                    self.backups.make()
                schema.upgrade(sql, self.course)

    def check(self, sql: sqlite3.Connection) -> bool:
        """Whether it is in today's format. Refuses one that cannot be used, or that was emptied."""
        is_ready, tables = schema.is_ready(sql, self.path), schema.tables(sql)
        self.backups.require_no_loss(sql, tables)
        if not tables and not self._was_absent and any(self.course.root.glob(_GRADED)):
            raise SkewgradeError(
                f"The gradebook {self.path} is an empty file, though work has been graded. Copy a "
                "backup in its place or, to start afresh, delete it."
            )
        return is_ready

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Queries that all see the same moment."""
        with self._explaining(), self._connection as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. It shuts other writers out at once, so what it reads cannot go stale."""
        with self._explaining(), self._connection as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # A fault of ours, which no advice would mend.
        except sqlite3.DatabaseError as error:
            match error.sqlite_errorcode & 0xFF:
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                    advice = "is locked by another program. Close that program and try again"
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    advice = (
                        f"is damaged ({error}). Move it away, copy the newest file of "
                        f"{self.backups.folder} in its place, if any, and grade again"
                    )
                case _:
                    advice = f"cannot be used: {error}. Check its permissions and the free space"
            raise SkewgradeError(f"The gradebook {self.path} {advice}.") from error


def row_id(*names: str) -> str:
    """An id in nbgrader's form that is the same in every run."""
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii(names)).hex


def _path(course: Course) -> Path:
    try:
        url = make_url(course.directory.db_url)
    except ArgumentError:
        url = None
    if url is None or url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise SkewgradeError(
            f"c.CourseDirectory.db_url in {CONFIG_FILE} names no SQLite file, and skewgrade uses "
            "no other database. Remove that line, or give sqlite:///PATH."
        )
    return course.root / str(url.database)
