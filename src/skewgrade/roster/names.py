"""Comparing people's names, which each system spells in its own way."""

import re
import unicodedata

from skewgrade.model import Student


def letters(name: str) -> str:
    """Without case, spaces, signs or accents. The vowel marks of Hindi or Thai are letters."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    return "".join(letter for letter in plain if unicodedata.category(letter)[0] in "LMN")


def spellings(student: Student) -> set[str]:
    first, last = student.first_name, student.last_name
    return {letters(first + last), letters(last + first)} - {""}


def may_be(name: str, student: Student) -> bool:
    """Whether nothing speaks against it: they share a part, or one of the two is not known."""
    theirs, whole = _words(student), letters(name)
    long_enough = {word for word in theirs if word[1:] or not word.isascii()} or theirs
    return not (theirs and whole) or any(word in whole for word in long_enough)


def is_longer_or_shorter(name: str, student: Student) -> bool:
    """Whether it is the student's name with a part added or left out, such as a middle name."""
    ours, theirs = _split(name), _words(student)
    return len(ours & theirs) == min(len(ours), len(theirs)) >= 2


def _words(student: Student) -> set[str]:
    return _split(f"{student.first_name} {student.last_name}")


def _split(name: str) -> set[str]:
    return {letters(word) for word in re.split(r"[\s,-]+", name)} - {""}
