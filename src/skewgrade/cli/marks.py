"""Commands for the marks that people give."""

from pathlib import Path
from typing import Annotated

import typer

from skewgrade.cli.shared import (
    Encoding,
    LabName,
    StudentId,
    changing,
    load_lab,
    refuse_rows,
    say,
    warn,
)
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_output
from skewgrade.core.model import Role, Status

app = typer.Typer(
    help="Mark in a workbook, accept work, or mark it as a whole.", no_args_is_help=True
)


@app.command("export")
def export_answers(
    name: LabName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, LAB-marks.xlsx.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write the written answers to a workbook, without names."""
    from skewgrade.gradebook import read_book, rows
    from skewgrade.lms.workbook import sheets

    course, lab = load_lab(name)
    output = output or Path(f"{lab.name}-marks.xlsx")
    if output.suffix.lower() != ".xlsx":
        raise SkewgradeError(f"{output} would hold a workbook. Give a name that ends in .xlsx.")
    if output.exists() and not force:
        raise SkewgradeError(
            f"{output} exists, and may hold marks. Name another file with -o, or add --force."
        )
    if tasks := [name for _, name in lab.having(Role.TASK)]:
        warn(f"These tasks have no answer cell, so use `skewgrade mark`: {', '.join(tasks)}.")
    if not (questions := lab.having(Role.WRITTEN)):
        raise SkewgradeError(f"{lab.name} has no written questions.")
    with read_book(course) as book:
        written = book.written_answers(lab.name)
    answers = [answer for answer in written.answers if answer.place in questions]
    grade = f"run `skewgrade grade {lab.name}`"
    if not answers:
        raise SkewgradeError(f"The gradebook has no written answers to {lab.name}: {grade} first.")
    if unseen := written.unseen:
        warn(f"{unseen} submissions were graded by another program and are left out: {grade}.")
    write_output(output, sheets.write(lab, answers))
    unmarked = sum(answer.given[rows.MARK] is None for answer in answers)
    say(f"Wrote {len(answers)} answers to {output}. {unmarked} await a mark.")
    say(f"Fill it in, then run `skewgrade marks import {lab.name} {output}`.")


@app.command("import")
def import_marks(
    name: LabName,
    file: Annotated[Path, typer.Argument(help="The workbook, or one sheet of it as CSV.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let the workbook win where both have changed.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Take a workbook's marks and comments into the gradebook and the feedback."""
    from skewgrade.gradebook import rows
    from skewgrade.lms.workbook import entries, merge

    found = entries.read(file, encoding)
    with changing(name) as (lab, book), book.changing(lab) as changes:
        tally = merge.merge(lab, changes, file, found, overwrite)
    given = tally.given
    say(f"Recorded {given[rows.MARK]} marks and {given[rows.COMMENT]} comments.")
    if tally.replaced:
        say(f"{tally.replaced} of them replaced earlier ones.")
    if tally.kept:
        say(f"{tally.kept} in the gradebook are newer than the workbook's, and were kept.")
    say(f"{len(tally.unmarked)} written answers await a mark.")
    refuse_rows(tally.refusals)


@app.command("set")
def set_mark(
    name: LabName,
    student: StudentId,
    points: Annotated[float, typer.Argument(help="For the whole lab, before any late penalty.")],
) -> None:
    """Mark by hand a submission that is unreadable to the grader."""
    from skewgrade.gradebook import decisions
    from skewgrade.gradebook.stamps import Stamps

    with changing(name) as (lab, book):
        (result,), work = book.results(lab, [student]), Stamps(book.course, lab).work(student)
        with book.changing(lab) as changes:
            decisions.mark_whole(changes, result, work, points)
            changes.record(f"Marked unreadable work as a whole: {points:g}")
        (result,) = book.results(lab, [student])
    say(f"{student}: {result.score or 0:g} of {result.max_score:g}. {result.held}".strip())


@app.command()
def excuse(name: LabName) -> None:
    """Give full marks for each exercise that a student's release lacked."""
    from skewgrade.gradebook import decisions

    with changing(name) as (lab, book):
        results = book.results(lab)
        with book.changing(lab) as changes:
            students = decisions.excuse(changes, results)
            changes.record("Gave full marks for what a release lacked")
    say(f"Gave {len(students)} students full marks for what their release lacked.")
    if students:
        say(", ".join(students))


@app.command()
def accept(
    name: LabName,
    students: Annotated[list[str], typer.Argument(help="The students' ids.")],
) -> None:
    """Say that you have looked at work under review, so that its marks count as final."""
    from skewgrade.gradebook import decisions

    with changing(name) as (lab, book):
        for result in book.results(lab, students):
            if result.score is None:
                raise SkewgradeError(
                    f"{result.student.id!r} has no marks on {lab.name} ({result.status}), "
                    "so nobody's were accepted. Check the id, or leave it out."
                )
        with book.changing(lab) as changes:
            for student in students:
                decisions.accept(changes, student)
            changes.record("Accepted work under review")
        results = book.results(lab, students)
    for result in results:
        why = f" {' '.join(result.notes)}" if result.status is Status.REVIEW else ""
        say(f"{result.student.id}: {result.status}.{why}")
