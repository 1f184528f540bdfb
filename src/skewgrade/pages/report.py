"""One page for the instructor: what the class got wrong, and who needs a look."""

from collections.abc import Sequence
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_output
from skewgrade.core.model import Lab, Result, Status
from skewgrade.gradebook import finality, read_book
from skewgrade.pages import report_figures, templates


def write(course: Course, lab: Lab, path: Path | None = None) -> Path:
    path = path or course.root / "reports" / f"{lab.name}.html"
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise SkewgradeError(f"{path} cannot hold the report. Name a file that ends in .html.")
    with read_book(course) as book:
        results = book.results(lab)
    # It names students, so it is not for everybody on the machine.
    write_output(path, render(lab, results).encode(errors="replace"), mode=0o640)
    return path


def render(lab: Lab, results: Sequence[Result]) -> str:
    scored = [result for result in results if result.score is not None and result.is_current]
    exercises = report_figures.exercises([result for result in scored if result.whole_mark is None])
    by_status = {status: [one for one in results if one.status is status] for status in Status}
    return "<!DOCTYPE html>\n" + templates.render(
        "report.html.j2",
        lab=lab.name,
        several_notebooks=len(lab.notebooks) > 1,
        students=len(results),
        scored=len(scored),
        spread=report_figures.spread(scored),
        exercises=exercises,
        reteach=report_figures.reteach(exercises),
        to_look_at=[*by_status[Status.UNREADABLE], *by_status[Status.REVIEW]],
        repaired=by_status[Status.REPAIRED],
        missing=by_status[Status.MISSING],
        outdated=sum(not result.is_current for result in results),
        final=sum(not result.held for result in results),
        held=finality.by_cause(results),
        hard=report_figures.HARD,
    )
