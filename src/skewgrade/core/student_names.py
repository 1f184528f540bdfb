"""Comparing people's names, which each system spells in its own way."""

import re
import unicodedata

from skewgrade.core.model import Student

_ACCENT = re.compile("[\u0300-\u036f]")


def letters(name: str) -> str:
    """A name without case, spaces, signs or accents. Hindi or Thai vowel marks are letters."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    return "".join(letter for letter in plain if unicodedata.category(letter)[0] in "LMN")


def spellings(student: Student) -> set[str]:
    first, last = student.first_name, student.last_name
    return {letters(first + last), letters(last + first)} - {""}


def may_be(name: str, student: Student) -> bool:
    """Whether nothing speaks against it: they share a part, or cannot be compared."""
    theirs, whole = _words(student), letters(name)
    if not (theirs and whole) or whole.isascii() not in {word.isascii() for word in theirs}:
        return True
    # With the spaces gone, a short part such as Li is inside many another name.
    return any(
        word in whole if word[3:] else whole.startswith(word)
        for word in theirs
        if word[1:] or not word.isascii() or len(theirs) == 1
    )


def has_other_accents(name: str, student: Student) -> bool:
    """Whether the accents differ, as in Hưng and Hùng. A system may drop but not change them."""
    ours, theirs = (
        sorted(_ACCENT.findall(unicodedata.normalize("NFD", text)))
        for text in (name, student.first_name + student.last_name)
    )
    return bool(ours and theirs) and ours != theirs


def is_longer_or_shorter(name: str, student: Student) -> bool:
    """Whether it is the student's name with a part added or left out, such as a middle name."""
    ours, theirs = _split(name), _words(student)
    return len(ours & theirs) == min(len(ours), len(theirs)) >= 2


def _words(student: Student) -> set[str]:
    return _split(f"{student.first_name} {student.last_name}")


def _split(name: str) -> set[str]:
    return {letters(word) for word in re.split(r"[\s,-]+", name)} - {""}
