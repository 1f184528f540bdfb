"""What the commands on the gradebook have in common."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from skewgrade.core.text import printable

if TYPE_CHECKING:
    from skewgrade.core.course import Course
    from skewgrade.core.model import Lab
    from skewgrade.gradebook import Book

LabName = Annotated[str, typer.Argument(metavar="LAB", help="The lab's name.")]
StudentId = Annotated[str, typer.Argument(help="The student's id.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of a CSV file that is not Unicode, such as windows-1252."),
]


def load_lab(name: str) -> tuple[Course, Lab]:
    from skewgrade.core.course import Course
    from skewgrade.lab import master

    course = Course.open()
    return course, master.load(course, name)


@contextmanager
def changing(name: str) -> Iterator[tuple[Lab, Book]]:
    """A lab and the gradebook, with penalties and feedback brought up to date afterwards."""
    from skewgrade.gradebook import open_book
    from skewgrade.pages import feedback, report

    course, lab = load_lab(name)
    with course.lock(lab.name), open_book(course) as book:
        book.penalties.describe()  # A faulty policy stops us before any change.
        yield lab, book
        book.store_penalties(lab)
        feedback.refresh(course, lab, book.results(lab))
    report.refresh(course, lab)


def say(text: str, err: bool = False) -> None:
    typer.echo(printable(text), err=err)


def warn(text: str) -> None:
    say(text, err=True)
