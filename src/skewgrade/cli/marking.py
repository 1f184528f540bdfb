"""The commands for marking by hand, and for finding copies."""

import sys
from typing import Annotated
from urllib.parse import quote

import typer

from skewgrade.cli.shared import LabName, load_lab, say, warn

app = typer.Typer()


@app.command()
def mark(
    name: LabName,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default the last one, or any.")
    ] = None,
) -> None:
    """Mark written answers by rubric, and review doubtful work, in a browser.

    Example: skewgrade mark lab1-evaluation
    """
    from skewgrade.hub.layout import MARKING, Hub
    from skewgrade.workflows import marking

    course, lab = load_lab(name)
    if port is None and (hub := Hub.of(course.root)):
        say(f"Mark {lab.name} on the hub, at {hub.options.url}services/{MARKING}/{quote(lab.name)}")
        say("To mark while the hub is stopped, add --port 0.")
    else:
        marking.serve(course, lab.name, port, say)


@app.command()
def similar(name: LabName) -> None:
    """List, as CSV, the pairs of students whose answers are far more alike than the class's.

    Example: skewgrade similar lab1-evaluation > pairs.csv
    """
    from skewgrade.gradebook import read_book
    from skewgrade.lms.marks_table import as_csv
    from skewgrade.pages import cell_names
    from skewgrade.pages.similar import Similarity

    course, lab = load_lab(name)
    with read_book(course) as book:
        similarity, typed = Similarity(book, lab), book.typed_numbers(lab)
        results = book.results(lab)
    sys.stdout.buffer.write(as_csv(similarity.rows(lab)).encode(errors="replace"))
    warn(
        f"Pairs that stand out: {len(similarity.pairs)}. `skewgrade mark` shows them side by side."
    )
    for place, students in typed.items():
        warn(
            f"Bare numbers, typed in for {cell_names.of(lab).titles[place]}: {', '.join(students)}"
        )
    if left_out := similarity.without_code + sum(not result.is_current for result in results):
        warn(
            f"Submissions that are out of date here: {left_out}. Run `skewgrade grade {lab.name}`."
        )
