"""Commands that bring in the class list and the students' work."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from skewgrade.cli.shared import Encoding
from skewgrade.core.text import shorten, some

app = typer.Typer()


@app.command()
def roster(
    file: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx, or a Canvas or Moodle export.")],
    id_column: Annotated[
        str | None, typer.Option(help="The heading of the column to take ids from.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet to read.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the students, and store nothing.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Add the students of a class list to the gradebook, or update them."""
    from skewgrade.core.course import Course
    from skewgrade.gradebook import open_book
    from skewgrade.lms.roster import read

    with open_book(Course.open(), is_writing=not dry_run) as book:
        known = {student.id: student for student in book.students()}
        listed = read(file, list(known.values()), id_column, sheet, encoding, book.other_ids())
        changed = [student for student in listed.students if student != known.get(student.id)]
        if not dry_run:
            book.add_students(changed, listed.other_ids)
    for student in listed.students if dry_run else ():
        typer.echo("\t".join(shorten(field, 200) for field in astuple(student)).rstrip())
    new = sum(student.id not in known for student in changed)
    typer.echo(
        f"{len(listed.students)} students{', not stored' if dry_run else ''}: {new} new, "
        f"{len(changed) - new} updated, {len(listed.students) - len(changed)} unchanged."
    )
    typer.echo(f"Ids are from the column {listed.id_heading!r}.", err=True)
    for line in listed.skipped:
        typer.echo(f"Skipped {line}.", err=True)
    if others := sorted(known.keys() - {student.id for student in listed.students}):
        typer.echo(f"Not in this list, and kept: {shorten(some(others), 500)}.", err=True)


@app.command()
def collect(
    lab: Annotated[str, typer.Argument(help="The lab's name.")],
    archive: Annotated[
        Path | None,
        typer.Argument(
            help="A Canvas or Moodle download, zipped or not. Without it, the exchange."
        ),
    ] = None,
) -> None:
    """Bring each student's newest work into submitted/, and keep what it replaces."""
    from skewgrade.core.course import Course
    from skewgrade.intake.collect import earlier_work
    from skewgrade.workflows.collect import from_download

    course = Course.open()
    lab = course.require_lab(lab)
    if archive is None:
        from skewgrade.bridge.exchange import Collect

        course.directory.assignment_id = lab
        report = Collect(coursedir=course.directory, config=course.config).collect()
    else:
        report = from_download(course, lab, archive)
    for remark in report.remarks:
        typer.echo(remark)
    typer.echo(report.summary(lab))
    if report.replaced:
        typer.echo(f"The replaced submissions are kept in {earlier_work.folder(course, lab)}.")
