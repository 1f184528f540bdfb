"""Handing in work for a test course, and grading it in this process."""

import copy
import json

from nbformat import v4

from skewgrade.core.course import Course
from skewgrade.lab import master
from skewgrade.workflows import grade_class

RIGHT = {
    "recall": "recall = TP / (FN + TP)",
    "rates": "rates = dict(fpr=FP / (TN + FP), fnr=1 - TP / (TP + FN), none=np.nan)",
}


def release(root, lab="small"):
    """The released notebook, as plain data."""
    (notebook,) = master.load(Course.open(root), lab).notebooks
    return json.loads(json.dumps(master.released(notebook)))


def cell(notebook, cell_id):
    return next(cell for cell in notebook["cells"] if cell["id"] == cell_id)


def filled(notebook, answers=RIGHT, before=None, after=None):
    """A copy with answers by cell id, and own cells before or after the cells named."""
    notebook = copy.deepcopy(notebook)
    cells = notebook["cells"]
    for cell_id, source in answers.items():
        cell(notebook, cell_id)["source"] = source
    for offset, added in enumerate((before, after)):
        for cell_id, source in (added or {}).items():
            own = v4.new_code_cell(source, id=f"own-{offset}-{cell_id}")
            cells.insert(cells.index(cell(notebook, cell_id)) + offset, own)
    return notebook


def hand_in(root, student, notebook, lab="small", name=None):
    folder = root / "submitted" / student / lab
    folder.mkdir(parents=True, exist_ok=True)
    content = notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()
    (folder / (name or f"{lab}.ipynb")).write_bytes(content)
    return folder


def grade(root, lab="small", **options):
    return grade_class.grade(Course.open(root), lab, grade_class.GradeOptions(**options))


def by_student(summary):
    return {result.student.id: result for result in summary.results}


def hints(result):
    return " ".join(hint for mark in result.marks for hint in mark.automatic.hints)


def feedback(root, student, lab="small"):
    return (root / "feedback" / student / lab / f"{lab}.html").read_text()
