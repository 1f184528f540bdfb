"""The key in each row of a workbook. It says all that an import needs, so rows may be moved."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

from skewgrade.core.files import digest
from skewgrade.core.model import Place

ANSWER, MARK, COMMENT, COUNT, MORE, KEY = HEADINGS = (
    *("Answer", "Mark", "Comment", "Students", "More in formgrader", "Key"),
)
_PART = "[0-9a-f]{10}"
_FORM = re.compile(rf"key(?::{_PART}){{7}}(?:\.{_PART})*")


class RowKey(NamedTuple):
    """What a row is for, and what it held when exported. Each part is a `short` digest."""

    export: str
    question: str
    answer: str
    shown: str
    """A digest of the answer's cell, to notice a sort that left some columns behind."""
    mark: str
    comment: str
    """The mark and comment as exported, to tell a marker's change from a stale value."""
    students: tuple[str, ...]

    def __str__(self) -> str:
        return ":".join(("key", *self[:-1], ".".join(self.students)))

    @classmethod
    def parse(cls, text: str) -> RowKey | None:
        if not _FORM.fullmatch(text := text.lower()):
            return None
        _, export, question, answer, shown, mark, comment, students = text.split(":")
        return cls(export, question, answer, shown, mark, comment, tuple(students.split(".")))


@lru_cache(maxsize=256, typed=True)  # Most rows have the same question, workbook and few marks.
def short(*parts: object) -> str:
    return digest(*parts)[:10]


def of_question(lab: str, place: Place) -> str:
    return short(lab, place)


def of_student(question: str, student: str) -> str:
    """A student's digest. It differs by question, so that a marker cannot follow them."""
    return short(question, student)


def of_shown(text: str) -> str:
    """A digest of as much of a text as survives any spreadsheet and any encoding."""
    kept = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFC", text)).lower()
    # What looks like a number may have been spelled anew.
    return short("" if kept.isdigit() else kept)


def of_value(value: Any) -> str:
    """A digest of a mark or a comment, without the differences that a spreadsheet brings in."""
    if isinstance(value, str):
        return short(" ".join(cell_text(value).replace("\u200b", "").split()))
    return short(None if value is None else round(float(value), 9))


MOST_CHARACTERS = 16_000
"""The most text for a cell, which holds 32,767 units of UTF-16, at up to two a character."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def cell_text(text: str) -> str:
    """What a cell can hold of a text."""
    # Excel would read `_x0041_` as `A`.
    text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_\u200b", _NOT_XML.sub("\ufffd", text))
    return text if len(text) <= MOST_CHARACTERS else f"{text[: MOST_CHARACTERS - 6]} [cut]"
