"""A class list, plain or as Canvas or Moodle exports it, checked whole before any is stored."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from skewgrade import tables
from skewgrade.errors import SkewgradeError
from skewgrade.model import Student
from skewgrade.roster import ids
from skewgrade.roster.columns import Layout, find, key
from skewgrade.tables import Row

_MOST_FAULTS = 20


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    """Where the file leaves a field empty, a student who is known already keeps it."""
    id_heading: str
    skipped: list[str]
    """The rows that are no student, each with the reason."""


def read(
    path: Path,
    known: Sequence[Student] = (),
    id_column: str | None = None,
    sheet: str | None = None,
) -> Roster:
    layout, rows = _table(path, id_column, sheet)
    earlier = _Known(known)
    students, skipped, faults = [], [], []
    seen: dict[tuple[str, str], int] = {}
    for row in rows:
        if reason := _why_no_student(layout, row):
            skipped.append(f"row {row.number}: {reason}")
            continue
        student = _student(layout, row, earlier)
        fault = _fault(layout, row, student, earlier)
        for label, value in (("id", student.id), ("LMS id", student.lms_user_id)):
            first = seen.setdefault((label, value.casefold()), row.number)
            if value and first != row.number:
                fault = fault or f"the {label} {value!r} is in row {first} too"
        if fault:
            faults.append(f"  row {row.number}: {fault}.")
        students.append(earlier.complete(student))
    if faults:
        more = [f"  and {len(faults) - _MOST_FAULTS} more."] * (len(faults) > _MOST_FAULTS)
        start = f"Nothing was imported. Mend these in {path}, and run this again:"
        raise SkewgradeError("\n".join([start, *faults[:_MOST_FAULTS], *more]))
    if not students:
        raise SkewgradeError(f"{path} has no student below its header. Check that it is the list.")
    heading = next(layout.header[at] for at in layout.ids if any(row[at] for row in rows))
    return Roster(students, heading, skipped)


def _table(path: Path, id_column: str | None, name: str | None) -> tuple[Layout, list[Row]]:
    sheets = tables.read(path)
    if name is not None and name not in (names := [sheet.name for sheet in sheets]):
        raise SkewgradeError(f"{path} has no sheet {name!r}. Its sheets are {names}.")
    found = [(s, at) for s in sheets if name in (None, s.name) and (at := find(s, id_column))]
    lists = [(sheet, layout) for sheet, layout in found if layout.ids]
    if not lists:
        headings = f" Its headings are {list(found[0][1].header.cells[:12])}." if found else ""
        raise SkewgradeError(
            f"{path} has no column headed {id_column or 'id'!r}.{headings} Give it a header such "
            "as id,first_name,last_name,email, or name the column of ids with --id-column."
        )
    if len(lists) > 1:
        names = [sheet.name for sheet, _ in lists]
        raise SkewgradeError(f"{path} has a list on each of {names}. Choose one with --sheet.")
    sheet, layout = lists[0]
    if layout.repeated:
        raise SkewgradeError(f"{path} has two columns headed {layout.repeated[0]!r}. Remove one.")
    return layout, [row for row in sheet.rows if row.number > layout.header.number]


class _Known:
    """The students of the gradebook, so that a second list adds nobody twice."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.by_id = {student.id.casefold(): student for student in students}
        self.by_number = {s.id.lstrip("0"): s for s in students if s.id.isdigit()}
        self.by_email: dict[str, list[Student]] = {}
        for student in students:
            self.by_email.setdefault(student.email.casefold(), []).append(student)

    def complete(self, student: Student) -> Student:
        given = {name: value for name, value in asdict(student).items() if value and name != "id"}
        return replace(self.by_id.get(student.id.casefold(), student), **given)


def _why_no_student(layout: Layout, row: Row) -> str:
    first = next(cell for cell in row.cells if cell)
    if [key(cell) for cell in row.cells] == [key(cell) for cell in layout.header.cells]:
        return "the header again"
    if layout.system == "Canvas":
        named = any(row[layout.columns.get(field)] for field in ("name", "last_name"))
        if not any(row[at] for at in layout.ids) and (not named or "Points Possible" in row.cells):
            return "Canvas's row about the assignments"
        if re.fullmatch(r"[0-9a-f]{40}", row[layout.ids[0]]):
            return "Canvas's test student"
    if first.startswith("# ") or re.fullmatch(r"(grand )?totals?\b[\s:\d]*", first, re.IGNORECASE):
        return "" if "@" in row[layout.columns.get("email")] else "a remark or a total"
    return ""


def _student(layout: Layout, row: Row, known: _Known) -> Student:
    def text(column: int | None) -> str:
        return unicodedata.normalize("NFC", " ".join(row[column].split()))

    fields = {field: text(column) for field, column in layout.columns.items()}
    name = fields.pop("name", "")
    if name and not (fields.get("first_name") or fields.get("last_name")):
        last, comma, first = name.partition(",")
        if not comma:
            first, _, last = name.rpartition(" ")
        fields.update(first_name=first.strip(), last_name=last.strip())
    if layout.system and "lms_user_id" in fields:  # Moodle writes "Participant 731".
        fields["lms_user_id"] = fields["lms_user_id"].rpartition(" ")[2].removesuffix(".0")
    email = layout.columns.get("email")
    choices = [
        re.sub(r"@.*|['+]", "", text(at)).lower() if at == email else text(at).removeprefix("'")
        for at in layout.ids
    ]
    # An export may call a known student by another of its columns than the first list did.
    twins = known.by_email.get(text(email).casefold(), []) if text(email) else []
    if len(twins) == 1 and (layout.system or layout.ids == (email,)):
        return Student(twins[0].id, **fields)
    own = [
        c
        for at, c in zip(layout.ids, choices, strict=True)
        if at != layout.columns.get("lms_user_id")
    ]
    again = [choice for choice in own if choice.casefold() in known.by_id]
    return Student(next(filter(None, [*again, *choices]), ""), **fields)


def _fault(layout: Layout, row: Row, student: Student, known: _Known) -> str:
    if "@" in "".join(row.cells[len(layout.header.cells) :]) and "@" not in student.email:
        return "it has more cells than the header, so a name with a comma may need quotation marks"
    if not student.id:
        return "it has no id"
    if re.fullmatch(r"\d+[.,](0+|\d+e[+-]?\d+)|\d{1,3}(\.\d{3})+", student.id, re.IGNORECASE):
        return f"the id {student.id!r} was reformatted as a number. Set its column to text"
    if not ids.is_usable(student.id):
        return f"{student.id[:70]!r} cannot be an id. {ids.RULE}"
    twin = known.by_number.get(student.id.lstrip("0"))
    if twin and student.id not in known.by_id:
        return f"the id {student.id!r} is {twin.id!r} of the gradebook but for leading zeros"
    return ""
