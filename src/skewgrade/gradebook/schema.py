"""The tables. nbgrader's come from its own definitions; ours begin with `skewgrade_`."""

from datetime import datetime, timedelta
from pathlib import Path

import nbgrader
from nbgrader.api import Base
from sqlalchemy import Integer, Text

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import STATE
from skewgrade.gradebook.connection import NB, Sql

FORMAT = 4

# Ours are keyed by names, so they outlive the rows that nbgrader removes and makes again.
_FORMAT_1 = (
    "CREATE TABLE skewgrade_format (version INTEGER NOT NULL)",
    "INSERT INTO skewgrade_format VALUES (1)",
    """CREATE TABLE skewgrade_result (
        lab TEXT, student TEXT, status TEXT, notes TEXT, doubted INTEGER, stamp TEXT,
        lab_digest TEXT, timestamp TEXT, marks TEXT, digests TEXT, written TEXT,
        PRIMARY KEY (lab, student))""",
    """CREATE TABLE skewgrade_set_aside (
        lab TEXT, student TEXT, notebook TEXT, grade_id TEXT, field TEXT, digest TEXT, value,
        PRIMARY KEY (lab, student, notebook, grade_id, field, digest))""",
    # What a workbook last gave, to tell its own earlier marks from newer ones given elsewhere.
    """CREATE TABLE skewgrade_imported (
        lab TEXT, student TEXT, notebook TEXT, grade_id TEXT, field TEXT, workbook TEXT, value,
        PRIMARY KEY (lab, student, notebook, grade_id, field))""",
    # Extensions that nbgrader has no row for yet.
    """CREATE TABLE skewgrade_extension (
        lab TEXT, student TEXT, extension TEXT, PRIMARY KEY (lab, student))""",
    # Without these, finding one student's rows reads the whole class's.
    "CREATE INDEX IF NOT EXISTS skewgrade_notebooks ON submitted_notebook (assignment_id)",
    "CREATE INDEX IF NOT EXISTS skewgrade_grades ON grade (notebook_id)",
    "CREATE INDEX IF NOT EXISTS skewgrade_comments ON comment (notebook_id)",
)
_EPOCH = datetime(1970, 1, 1)


def tables(sql: Sql) -> set[str]:
    return {name for (name,) in sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def is_ready(sql: Sql, path: Path) -> bool:
    """Whether the gradebook is in today's format. Refuses one that `upgrade` cannot mend."""
    present = tables(sql)
    if present and "student" not in present:
        raise SkewgradeError(f"{path} is a database, but no gradebook. Move it away.")
    for table in Base.metadata.tables.values() if present else ():
        columns = {row[1] for row in sql.execute(f"PRAGMA table_info({table.name})")}
        if not columns.issuperset(table.columns.keys()):
            raise SkewgradeError(
                f"The gradebook {path} is from an older nbgrader. "
                "Activate the environment and run `nbgrader db upgrade`."
            )
    if _format(sql) > FORMAT:
        raise SkewgradeError(f"The gradebook {path} is from a newer skewgrade. Upgrade skewgrade.")
    return _format(sql) == FORMAT


def upgrade(sql: Sql, course: Course) -> None:
    """Bring an empty database, plain nbgrader's gradebook or an older one of ours to `FORMAT`."""
    for step in (_to_format_1, _to_format_2, _to_format_3, _to_format_4)[_format(sql) :]:
        step(sql, course)
    sql.execute("UPDATE skewgrade_format SET version = ?", (FORMAT,))


def _format(sql: Sql) -> int:
    if "skewgrade_format" not in tables(sql):
        return 0
    return int(sql.execute("SELECT coalesce(max(version), 1) FROM skewgrade_format").fetchone()[0])


def _to_format_1(sql: Sql, course: Course) -> None:
    if not tables(sql):
        Base.metadata.create_all(sql.alchemy, checkfirst=False)
    if "alembic_version" not in tables(sql):
        # nbgrader asks the `alembic` program for this, and fails when that is not on PATH.
        from alembic.script import ScriptDirectory

        head = ScriptDirectory(str(Path(nbgrader.__file__).with_name("alembic"))).get_current_head()
        sql.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        sql.execute("INSERT INTO alembic_version VALUES (?)", (head,))
    for statement in _FORMAT_1:
        sql.execute(statement)


def _to_format_2(sql: Sql, course: Course) -> None:
    # The ids that other class lists know a student by, such as Canvas's SIS User ID.
    sql.execute("CREATE TABLE skewgrade_other_id (other_id TEXT PRIMARY KEY, student TEXT)")
    # A person's mark for a whole submission that could not be graded, by its `work_digest`.
    sql.execute(
        """CREATE TABLE skewgrade_whole_mark (
        lab TEXT, student TEXT, work TEXT, value REAL, PRIMARY KEY (lab, student, work))"""
    )
    number = NB.student.c.lms_user_id
    whole = number.cast(Integer).cast(Text)
    sql.run(NB.student.update().where(number == whole + ".0").values(lms_user_id=whole))
    # A stamp now begins with the digest of its software, after which stored runs are filed.
    for runs in course.root.glob(f"{STATE}/runs/*/*"):
        sql.execute(
            """UPDATE skewgrade_result SET stamp = ? || ':' || stamp
            WHERE lab = ? AND stamp != '' AND instr(stamp, ':') = 0""",
            (runs.name, runs.parent.name),
        )


def _to_format_3(sql: Sql, course: Course) -> None:
    for statement in (
        # Each student's code answers, for `similar`. Grading fills it in.
        "ALTER TABLE skewgrade_result ADD COLUMN code TEXT",
        """CREATE TABLE skewgrade_rubric_item (id INTEGER PRIMARY KEY,
        lab TEXT, notebook TEXT, grade_id TEXT, text TEXT, points REAL, is_removed INTEGER)""",
        # How a mark came about. It holds while nbgrader's table has that score for that answer.
        """CREATE TABLE skewgrade_ticks (
        lab TEXT, student TEXT, notebook TEXT, grade_id TEXT, digest TEXT, score REAL,
        marker TEXT, ticks TEXT, PRIMARY KEY (lab, student, notebook, grade_id, digest))""",
        """CREATE TABLE skewgrade_history (id INTEGER PRIMARY KEY, lab TEXT, request TEXT UNIQUE,
        time TEXT, who TEXT, what TEXT, why TEXT, student TEXT, is_undone INTEGER, changes TEXT)""",
    ):
        sql.execute(statement)


def _to_format_4(sql: Sql, course: Course) -> None:
    # The zone that a student's new deadline was given in. With no student, the due date's.
    sql.execute(
        """CREATE TABLE skewgrade_zone (
        lab TEXT, student TEXT, zone TEXT, PRIMARY KEY (lab, student))"""
    )
    # Extra time on every lab.
    sql.execute("CREATE TABLE skewgrade_accommodation (student TEXT PRIMARY KEY, extension TEXT)")


# SQLAlchemy keeps a time as text, and a duration as the time that long after the epoch.


def from_time(time: datetime | None) -> str | None:
    return None if time is None else time.isoformat(" ", "microseconds")


def to_time(text: str | None) -> datetime | None:
    return None if text is None else datetime.fromisoformat(text)


def from_duration(duration: timedelta) -> str | None:
    return from_time(_EPOCH + duration) if duration else None


def to_duration(text: str | None) -> timedelta:
    return timedelta() if text is None else datetime.fromisoformat(text) - _EPOCH
