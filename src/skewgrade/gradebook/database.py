"""The gradebook's file: making it, checking it, transactions and backups."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import STATE
from skewgrade.gradebook import schema
from skewgrade.gradebook.backups import Backups
from skewgrade.gradebook.connection import Sql

BUSY_SECONDS = 60
_GRADED = f"{STATE}/runs/*"


class Database:
    """The gradebook's file. Unless it `is_writing`, it changes nothing and makes none."""

    def __init__(self, course: Course, is_writing: bool) -> None:
        self.course, self.path, self._is_writing = course, course.gradebook, is_writing
        mode = 0o660 if course.directory.groupshared else 0o600
        self.backups = Backups(course, mode)
        self._was_absent = absent = not self.path.exists()
        if absent and is_writing:
            try:
                self.path.touch(mode)  # An empty file is an empty database.
            except OSError as error:
                raise SkewgradeError(
                    f"{self.path} cannot be made: {error.strerror}. Check its folder."
                ) from error
        with self._explaining():
            self._connection = Sql(self.path if self.path.exists() else ":memory:", BUSY_SECONDS)

    def prepare(self) -> None:
        """Bring it to today's format. A reader does that to a copy in memory."""
        with self.reading() as sql:
            is_ready = self._check(sql)
        if not is_ready and not self._is_writing:
            self._connection = Sql(":memory:", BUSY_SECONDS)
            with self._explaining(), closing(sql):
                sql.backup(self._connection)
        if not is_ready:
            with self.writing() as sql:
                if not schema.is_ready(sql, self.path):  # Or another run has just seen to it.
                    if self._is_writing and schema.tables(sql):
                        self.backups.make()
                    schema.upgrade(sql, self.course)
        self._connection.execute(f"PRAGMA query_only = {not self._is_writing}")

    def verify(self) -> None:
        """Read the whole file, and refuse one that is damaged or cannot be used."""
        with self.reading() as sql:
            (verdict,) = sql.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise self._damaged(" ".join(verdict.split()))
            self._check(sql)

    def _damaged(self, cause: object) -> SkewgradeError:
        return SkewgradeError(
            f"The gradebook {self.path} is damaged ({cause}). Move it away, copy the newest file "
            f"of {self.backups.folder} in its place, if any, and grade again."
        )

    def _check(self, sql: Sql) -> bool:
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
    def reading(self) -> Iterator[Sql]:
        """Queries that all see the same moment."""
        with self._explaining(), self._connection as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def writing(self) -> Iterator[Sql]:
        """A transaction that shuts other writers out at once, so that what it reads stays true."""
        with self._explaining(), self._connection as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError, sqlite3.IntegrityError:
            raise  # A fault of ours, which no advice would mend.
        except sqlite3.DatabaseError as error:
            match error.sqlite_errorcode & 0xFF:
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                    advice = "is locked by another program. Close that program and try again"
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise self._damaged(error) from error
                case _:
                    advice = f"cannot be used: {error}. Check its permissions and the free space"
            raise SkewgradeError(f"The gradebook {self.path} {advice}.") from error
