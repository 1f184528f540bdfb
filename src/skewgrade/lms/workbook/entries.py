"""Reading what a marker put in a workbook, or in one sheet of it saved as CSV."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skewgrade.core import tables
from skewgrade.core.errors import SkewgradeError
from skewgrade.gradebook import rows
from skewgrade.lms.workbook import row_keys

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_SUM = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|count)\b.{0,30}$", re.I)
_AGAIN = "Start from the workbook that `skewgrade marks export` writes."


@dataclass(frozen=True)
class Entry:
    """A row with a mark or a comment in it."""

    where: str
    key: row_keys.RowKey | None
    values: dict[str, float | str]
    """The mark and comment that are filled in, by the gradebook's column."""
    fault: str = ""


def read(path: Path, encoding: str | None = None) -> list[Entry]:
    entries: list[Entry] = []
    found = False
    for sheet in tables.read(path, encoding):
        where = f"{path}, sheet {sheet.name}" if sheet.name else str(path)
        for row in sheet.rows:
            names = [cell.casefold() for cell in row.cells]
            wanted = [
                name.casefold()
                for name in (row_keys.ANSWER, row_keys.MARK, row_keys.COMMENT, row_keys.KEY)
            ]
            if sum(name in names for name in wanted) < 3:
                continue
            for name in wanted:
                if names.count(name) != 1:
                    raise SkewgradeError(
                        f"{where}, row {row.number}: there must be one column headed "
                        f"{name.capitalize()}, and there are {names.count(name)}. {_AGAIN}"
                    )
            entries += _entries(sheet, row, [names.index(name) for name in wanted])
            found = True
            break
        else:
            # A sheet without keys is the marker's own.
            if any(row_keys.RowKey.parse(cell) for row in sheet.rows for cell in row.cells):
                raise SkewgradeError(
                    f"{where} has lost its headings. Put them back: {', '.join(row_keys.HEADINGS)}."
                )
    if not found:
        raise SkewgradeError(f"{path} has no sheet of answers to mark. {_AGAIN}")
    return entries


def _entries(sheet: tables.Sheet, header: tables.Row, columns: list[int]) -> Iterator[Entry]:
    for row in sheet.rows:
        answer, mark, comment, key_text = (row[column] for column in columns)
        key = row_keys.RowKey.parse(key_text)
        # Full-width digits and points alone: normalising would also make 12 of `1²`.
        mark = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), mark)
        if row.cells == header.cells or not (mark or comment):
            continue
        is_apart = not key_text and (row.number < header.number or not answer or _SUM.match(answer))
        if is_apart and not any(map(row_keys.RowKey.parse, row.cells)):
            continue  # A title, or the marker's own sums.
        values: dict[str, float | str] = {rows.COMMENT: comment} if comment else {}
        fault = ""
        if key is None:
            fault = "its Key is missing or damaged. Copy it from a new export"
        elif key.shown != row_keys.of_shown(answer):
            fault = (
                "its Answer is not the one that its Key is for. Was it edited, or were only some "
                "columns sorted? Undo that"
            )
        elif _NUMBER.fullmatch(mark):
            values[rows.MARK] = float(mark.replace(",", ".")) + 0.0
        elif mark:
            fault = f"the mark {mark[:30]!r} is not a number such as 1.5"
        where = f"Sheet {sheet.name}, row {row.number}" if sheet.name else f"Row {row.number}"
        yield Entry(where, key, values, fault)
