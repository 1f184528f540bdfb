"""Commands on the gradebook."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def export(lab: str, output: Annotated[Path | None, typer.Option("--output", "-o")] = None) -> None:
    """Write a lab's marks as CSV."""
    from skewgrade.course import Course
    from skewgrade.export.table import as_csv, table
    from skewgrade.files import write_atomically
    from skewgrade.lab import master
    from skewgrade.record import open_book

    course = Course.open()
    loaded = master.load(course, lab)
    with open_book(course, create=False) as book:
        content = as_csv(table(loaded, book.results(loaded))).encode(errors="replace")
    if output:
        write_atomically(output, content, 0o600)
    else:
        sys.stdout.buffer.write(content)
