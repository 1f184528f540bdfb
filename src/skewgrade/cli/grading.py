"""The commands that run notebooks: `build`, `release`, `grade`, `try` and `demo`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skewgrade.cli.shared import LabName, say
from skewgrade.core.errors import SkewgradeError

if TYPE_CHECKING:
    from skewgrade.core.course import Course
    from skewgrade.sandbox.launcher import Launcher

app = typer.Typer()
Unconfined = Annotated[
    bool, typer.Option("--unconfined", help="Run students' code with all of your own rights.")
]


@app.command()
def build(
    context: typer.Context,
    lab: Annotated[str | None, typer.Argument(help="Default: every lab.")] = None,
) -> None:
    """Prove each lab on its solution, then write release/."""
    launcher = _head_start(context, lab)
    from skewgrade.core.course import Course
    from skewgrade.lab import outbound

    course = Course.open()
    if not (names := [lab] if lab else course.labs()):
        raise SkewgradeError(f"{course.root} has no lab. Put one in source/<lab>/<lab>.ipynb.")
    for name in _build(course, names, launcher):
        if outbound.is_behind(course, name):
            say(f"Students have an earlier version. `skewgrade release {name}` corrects it.")


@app.command(epilog="Example: skewgrade release lab1-evaluation")
def release(context: typer.Context, lab: LabName) -> None:
    """Build a lab and put it in the hub's exchange. Run again, it sends a correction."""
    launcher = _head_start(context, lab)
    from nbgrader.exchange import ExchangeError

    from skewgrade.bridge.exchange import ReleaseLab
    from skewgrade.core.course import Course

    course = Course.open()
    lab = course.directory.assignment_id = course.require_lab(lab)
    if "root" not in course.config.Exchange and not course.exchange.parent.is_dir():
        raise SkewgradeError(
            "This course has no exchange to release to. Make one with `skewgrade hub setup`, or "
            f"run `skewgrade build {lab}` and give out {course.folder('release', lab)} yourself."
        )
    list(_build(course, [lab], launcher))
    plugin = ReleaseLab(coursedir=course.directory, config=course.config)
    try:
        plugin.start()
    except ExchangeError as error:
        raise SkewgradeError(str(error)) from None
    say(plugin.outcome)


def _head_start(context: typer.Context, lab: str | None) -> Launcher | None:
    """Call this before any slow import."""
    from skewgrade.sandbox import head_start

    return context.with_resource(head_start.launcher_for(lab))


def _build(course: Course, names: list[str], launcher: Launcher | None) -> Iterator[str]:
    from skewgrade.workflows.build import build_all, listing

    for built in build_all(course, names, launcher):
        say(f"Proved {built.name} and wrote {course.folder('release', built.name)}")
        for line in listing(built):
            say(line)
        yield built.name


@app.command()
def grade(
    context: typer.Context,
    lab: str,
    student: Annotated[
        list[str] | None, typer.Option(help="Grade only this student. May be repeated.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Reuse no stored result.")] = False,
    unconfined: Unconfined = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run notebooks on this Dask cluster.")
    ] = None,
) -> None:
    """Grade submitted/ and write the gradebook and feedback."""
    started, launcher = time.monotonic(), _head_start(context, lab)
    from skewgrade.cli import terminal
    from skewgrade.core.course import Course
    from skewgrade.workflows import grade_class

    course = Course.open()
    lab = course.require_lab(lab)
    with terminal.progress_bar(lab) as progress:
        options = grade_class.GradeOptions(
            student, force=force, unconfined=unconfined, scheduler=scheduler
        )
        summary = grade_class.grade(course, lab, options, progress, launcher)
    terminal.print_summary(course, lab, summary, time.monotonic() - started)


@app.command("try", epilog="Example: skewgrade try ~/lab1-evaluation.ipynb")
def try_(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", help="A worked copy of a lab.")],
    lab: Annotated[str | None, typer.Option(help="Default: the lab that it fits.")] = None,
    unconfined: Unconfined = False,
) -> None:
    """Print one notebook's marks and hints. Nothing is recorded."""
    from skewgrade.cli import terminal
    from skewgrade.core.course import Course
    from skewgrade.workflows import try_notebook

    terminal.print_marks(*try_notebook.grade(Course.open(), notebook, lab, unconfined))


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"),
    lab: Annotated[list[str] | None, typer.Option(help="Only this lab. May be repeated.")] = None,
) -> None:
    """Run a week on a simulated class, in a folder of its own."""
    from skewgrade.cli import demo

    demo.run(folder, lab)
