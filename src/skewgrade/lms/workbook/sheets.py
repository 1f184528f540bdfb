"""Written answers as a workbook: a sheet for each question, a row for each different answer."""

import io
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from skewgrade.core.model import Lab, Master, MasterCell, Role
from skewgrade.gradebook import rows
from skewgrade.gradebook.written_answers import Answer
from skewgrade.lab import exercises
from skewgrade.lms.marks_table import headings
from skewgrade.lms.workbook import row_keys

_MOST_IN_A_ROW = 1000
"""Students, so that their key fits in a cell."""
_WIDTHS = {"A": 100, "B": 9, "C": 45, "D": 11, "E": 24, "F": 12}
_HOW = (
    "Fill in Mark and Comment. A row counts for every student who gave that answer. An empty cell "
    "changes nothing. You may sort, filter or delete whole rows. Leave Answer and Key as they are."
)


def write(lab: Lab, answers: Sequence[Answer]) -> bytes:
    book = Workbook(write_only=True)
    for style in _styles():
        book.add_named_style(style)
    export, names = secrets.token_hex(5), headings(lab)
    for place, cell in lab.having(Role.WRITTEN).items():
        # A title has at most 31 characters, and openpyxl numbers those that clash.
        sheet = book.create_sheet(re.sub(r"[^\w -]", " ", names[place])[:28])
        for column, width in _WIDTHS.items():
            sheet.column_dimensions[column].width = width
        top = [*_briefing(lab.master(place[0]), cell), _HOW]
        for text in top:
            sheet.append([_cell(sheet, text, "briefing")])
        sheet.append([])
        sheet.append([_cell(sheet, heading, "heading") for heading in row_keys.HEADINGS])
        first = last = len(top) + 2
        for group in _groups([answer for answer in answers if answer.place == place]):
            sheet.append(_row(sheet, export, row_keys.of_question(lab.name, place), group))
            last += 1
        sheet.auto_filter.ref = f"A{first}:F{last}"
        sheet.data_validations.append(
            DataValidation(
                type="decimal",
                operator="between",
                formula1=0,
                formula2=cell.points,
                allow_blank=True,
                showErrorMessage=True,
                error=f"A mark is a number from 0 to {cell.points:g}.",
                sqref=f"B{first + 1}:B{last + 1}",
            )
        )
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _briefing(master: Master, cell: MasterCell) -> Iterator[str]:
    question = exercises.question(master, cell)
    yield f"Question {cell.grade_id}, marked out of {cell.points:g}\n\n{question}".strip()
    yield f"Mark scheme\n\n{cell.mark_scheme or 'The lab gives none.'}"
    yield f"Model answer\n\n{exercises.model_answer(cell)}"


def _groups(answers: Sequence[Answer]) -> Iterator[list[Answer]]:
    """Groups of equal answers, sorted by text: like is beside like, and no name shows."""
    groups: dict[tuple[str, ...], list[Answer]] = defaultdict(list)
    for answer in answers:
        text = " ".join(answer.written.text[:200].casefold().split())
        groups[text, answer.digest, repr(answer.given)].append(answer)
    for _, group in sorted(groups.items()):
        for start in range(0, len(group), _MOST_IN_A_ROW):
            yield group[start : start + _MOST_IN_A_ROW]


def _row(sheet: Any, export: str, question: str, group: list[Answer]) -> list[Any]:
    answer = group[0]
    text, mark, comment = answer.written.text, answer.given[rows.MARK], answer.given[rows.COMMENT]
    key = row_keys.RowKey(
        export,
        question,
        row_keys.short(answer.digest),
        row_keys.of_shown(row_keys.cell_text(text)),
        row_keys.of_value(mark),
        row_keys.of_value(comment),
        tuple(sorted(row_keys.of_student(question, each.student) for each in group)),
    )
    more = answer.written.has_pictures or len(text) > row_keys.MOST_CHARACTERS
    values = (
        (text, "answer"),
        (mark, "entry"),
        (comment, "entry"),
        (len(group), "answer"),
        (f"formgrader/submissions/{answer.work_id}" if more else None, "answer"),
        (str(key), "key"),
    )
    return [_cell(sheet, value, style) for value, style in values]


def _cell(sheet: Any, value: str | float | None, style: str) -> Any:
    cell = WriteOnlyCell(sheet, row_keys.cell_text(value) if isinstance(value, str) else value)
    cell.style = style
    if isinstance(value, str):
        cell.data_type = "s"  # openpyxl takes `=1+1` for a formula and `#N/A` for an error.
        if value.startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True  # And it stays text after someone edits the cell.
    return cell


def _styles() -> list[NamedStyle]:
    def style(name: str, fill: str = "", wrap: bool = True, **font: Any) -> NamedStyle:
        return NamedStyle(
            name,
            font=Font(name="Calibri", size=11, **font),
            fill=PatternFill("solid", fgColor=fill) if fill else PatternFill(),
            alignment=Alignment(wrap_text=wrap, vertical="top"),
        )

    return [
        style("briefing", "EEF3F8"),
        style("heading", "D9E1EA", bold=True),
        style("answer"),
        style("entry", "FFF9E5"),
        style("key", wrap=False, color="999999"),
    ]
