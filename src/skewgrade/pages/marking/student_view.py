"""The view of one student's whole submission, with each cause for review beside its cell."""

import json
from itertools import groupby

from skewgrade.core.model import Json, Lab, Status
from skewgrade.core.untrusted_folder import RECEIPTS, load
from skewgrade.gradebook import Book, aliases, bulk, history
from skewgrade.gradebook.marked_answers import UNKNOWN
from skewgrade.gradebook.rows import MARK
from skewgrade.gradebook.stamps import Stamps
from skewgrade.pages import cell_names, cells
from skewgrade.pages.marking.actions import state
from skewgrade.pages.safe import text

_MOST_SHOWN = 20_000


def values(book: Book, lab: Lab, student: str) -> dict[str, Json]:
    """What `marking_student.html.j2` shows of a student, who goes by their stored id."""
    course, name, names = book.course, aliases.shown(student), cell_names.of(lab)
    # Read first: if the work is graded anew meanwhile, a change is then for the earlier work.
    with book.database.reading() as sql:
        rows = bulk.read(sql, lab.name, [student])[student]
        entries = history.entries(sql, lab.name, 50, student)
    work = Stamps(course, lab).work(name)
    (result,) = book.results(lab, [name])
    is_by_cell = result.status.has_score and result.whole_mark is None and bool(rows.notebooks)
    marks = {(mark.notebook, mark.grade_id): mark for mark in result.marks}
    shown = []
    for master in lab.notebooks if is_by_cell else ():
        notebook = list(
            cells.read(course.folder("autograded", lab.name, name) / f"{master.name}.ipynb")
        )
        # Marks can be given even if autograded/ has lost the notebook.
        bare = {"html": "", "contents": "", "is_answer": False, "is_own": False}
        for cell in notebook or [bare | {"grade_id": c.grade_id} for c in master.cells]:
            place = master.name, cell["grade_id"]
            answer, mark = rows.digests.get(place, UNKNOWN), marks.get(place)
            cell["causes"] = [n for n in result.notes if cell["grade_id"] in names.mentioned(n)]
            cell |= {
                "mark": mark,
                "notebook_place": place,
                "place": json.dumps(place),
                "digest": answer,
            }
            cell["seen"] = state(rows.ticks_for(place, answer, rows.by_hand.get((place, MARK))))
            shown.append(cell)
    files = (
        {} if is_by_cell else load(course.folder("submitted", lab.name, name), course.limits).files
    )
    return {
        "student": student,
        "result": result,
        "runs": [(is_given, list(run)) for is_given, run in groupby(shown, _is_only_given)],
        "can_accept": rows.flagged,
        "version": history.version(rows),
        "work": work
        if result.status is Status.UNREADABLE or result.whole_mark is not None
        else None,
        "files": {path: _start(data) for path, data in files.items() if path not in RECEIPTS},
        "entries": entries,
    }


def _is_only_given(cell: Json) -> bool:
    return not (cell["is_answer"] or cell["is_own"] or cell["mark"] or cell["causes"])


def _start(content: bytes) -> str:
    """The start of a file, if it is text."""
    start = content[:_MOST_SHOWN]
    return (
        "" if b"\0" in start or start.startswith(b"%PDF") else text(start.decode(errors="replace"))
    )
