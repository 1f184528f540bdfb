"""Making students' text and long lists fit into a message."""

import re


def some(names: list[str], most: int = 6) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shorten(text: str, most: int = 80) -> str:
    """One short line that a terminal can show, whatever a student put in a name."""
    line = "".join(c if c.isprintable() else "?" for c in re.sub(r"\s+", " ", text[: most + 1]))
    return line if len(text) <= most else f"{line[:most].rstrip()}..."


def printable(text: str) -> str:
    """The text without a terminal's control codes, which a file's name can hold."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
