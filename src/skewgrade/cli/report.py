"""The command that says what a class got wrong."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def report(
    lab: Annotated[str, typer.Argument(metavar="LAB", help="The lab's name.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Instead of reports/LAB.html."),
    ] = None,
) -> None:
    """Write a page that says what to reteach, and who needs a look."""
    from skewgrade.core.course import Course
    from skewgrade.lab import master
    from skewgrade.pages.report import write

    course = Course.open()
    typer.echo(f"Wrote {write(course, master.load(course, lab), output)}")
