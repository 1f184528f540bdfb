"""The commands that run notebooks: `build`, `grade` and `demo`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from skewgrade.cli.shared import say
from skewgrade.core.errors import SkewgradeError

app = typer.Typer()


@app.command()
def build(lab: Annotated[str | None, typer.Argument(help="Default: every lab.")] = None) -> None:
    """Prove each lab on its solution, then write release/."""
    from skewgrade.core.course import Course
    from skewgrade.workflows.build import build_all, listing

    course = Course.open()
    if not (names := [lab] if lab else course.labs()):
        raise SkewgradeError(f"{course.root} has no lab. Put one in source/<lab>/<lab>.ipynb.")
    for built in build_all(course, names):
        say(f"Proved {built.name} and wrote {course.folder('release', built.name)}")
        for line in listing(built):
            say(line)


@app.command()
def grade(
    lab: str,
    student: Annotated[
        list[str] | None, typer.Option(help="Grade only this student. May be repeated.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Reuse no stored result.")] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with all of your own rights.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run notebooks on this Dask cluster.")
    ] = None,
) -> None:
    """Grade submitted/ and write the gradebook and feedback."""
    started = time.monotonic()
    from skewgrade.cli import terminal
    from skewgrade.core.course import Course
    from skewgrade.workflows import grade_class

    course = Course.open()
    lab = course.require_lab(lab)
    with terminal.progress_bar(lab) as progress:
        options = grade_class.GradeOptions(
            student, force=force, unconfined=unconfined, scheduler=scheduler
        )
        summary = grade_class.grade(course, lab, options, progress)
    terminal.print_summary(course, lab, summary, time.monotonic() - started)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"),
    lab: Annotated[list[str] | None, typer.Option(help="Only this lab. May be repeated.")] = None,
) -> None:
    """Run a week on a simulated class, in a folder of its own."""
    from skewgrade.cli import demo

    demo.run(folder, lab)
