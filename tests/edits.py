"""A solved notebook as plain JSON, and the things that students and their editors do to one."""

import copy
import json

from hypothesis import strategies as st

from notebooks import make_course
from skewgrade import intake
from skewgrade.core.course import Course
from skewgrade.core.model import Limits
from skewgrade.lab import master

ANSWERS = {
    "recall": "positives = TP + FN\nrecall = TP / positives",
    "rates": "rates = {'fpr': FP / (FP + TN), 'fnr': FN / (TP + FN)}\nrates['none'] = np.nan",
    "why": "Most cases are negative.\n\nSo saying no is mostly right.",
}


def load_lab(root, cells=None):
    return master.load(Course.open(make_course(root, cells, plain=True)), "small")


def own(source, kind="code"):
    return {"cell_type": kind, "source": source, "metadata": {}}


class Paper:
    """A student's copy of a release. Cells are named by their id in the master."""

    def __init__(self, lab, answers=ANSWERS, notebook=0):
        self.lab = lab
        self.json = json.loads(json.dumps(master.released(lab.notebooks[notebook])))
        self.cells = self.json["cells"]
        self.named = {cell["id"]: cell for cell in self.cells}
        for name, source in answers.items():
            self[name]["source"] = source

    def __getitem__(self, name):
        return self.named[name]

    def at(self, name):
        return next(at for at, cell in enumerate(self.cells) if cell is self[name])

    def before(self, name, *cells):
        self.cells[self.at(name) : self.at(name)] = cells

    def after(self, name, *cells):
        self.cells[self.at(name) + 1 : self.at(name) + 1] = cells

    def delete(self, name):
        return self.cells.pop(self.at(name))

    def copy(self, name, **changes):
        """As JupyterLab pastes and splits: the same metadata under a new id."""
        return {**copy.deepcopy(self[name]), "id": f"pasted-{len(self.cells)}", **changes}

    def merge(self, kept, other):
        first, second = sorted((kept, other), key=self.at)
        self[kept]["source"] = f"{self[first]['source']}\n\n{self[second]['source']}"
        self.delete(other)

    def strip(self, ids=False):
        self.json["metadata"] = {}
        for cell in self.cells:
            cell["metadata"] = {}
            if ids:
                cell.pop("id", None)

    def save(self, folder, name="small.ipynb", encoding="utf-8"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(self.json), encoding=encoding)

    def read(self, folder, lab=None):
        self.save(folder)
        return intake.read(lab or self.lab, "s01", folder, Limits())


def sources(submission, notebook=0):
    return {cell.id: cell.source for cell in submission.notebooks[notebook].cells}


def own_cells(submission):
    return [cell.source for cell in submission.notebooks[0].cells if cell.master is None]


def passed(submission):
    """The tests whose probes have the solution's value when the cells run from the top."""

    def values(cells):
        names, found = {}, {}
        for source, original in cells:
            try:
                exec(source, names)
                if original and original.probes:
                    found[original.id] = repr([eval(probe, names) for probe in original.probes])
            except Exception:
                continue
        return found

    work = submission.notebooks[0]
    code = [cell for cell in work.cells if cell.cell_type == "code"]
    masters = [cell.master for cell in code if cell.master]
    right = values((cell.solution if cell.is_students else cell.source, cell) for cell in masters)
    theirs = values((cell.source, cell.master) for cell in code)
    return {test for test, value in right.items() if theirs.get(test) == value}


GIVEN = ["title", "setup", "ask-recall", "test-recall", "ask-rates", "test-rates", "ask-why"]


def _apply(paper, edit, name, place):
    if not any(cell is paper[name] for cell in paper.cells):
        return
    cell, place = paper[name], place % (len(paper.cells) + 1)
    if edit == "delete":
        paper.delete(name)
    elif edit == "move":
        paper.cells.insert(place, paper.delete(name))
    elif edit == "copy":
        paper.after(name, paper.copy(name))
    elif edit == "paste":
        paper.cells.insert(place, paper.copy(name))
    elif edit == "retype":
        cell.update(id=f"retyped-{name}", metadata={})
    elif edit == "change":
        cell["source"] = cell["source"].replace("938", "939").replace("<= 1", "<= 9")
    elif edit == "add":
        cell["source"] += "\nimport math" if cell["cell_type"] == "code" else ""
    elif edit == "scratch":
        paper.cells.insert(place, own(f"scratch = {place}"))
    elif edit == "forget":
        cell["metadata"] = {}
    elif edit == "rename":
        cell["metadata"].get("nbgrader", {}).update(grade_id="cell-0f3a")
    elif edit == "tag":
        cell["metadata"]["tags"] = ["skip-execution"]
    elif edit == "raw":
        cell["cell_type"] = "raw"
    elif edit == "beside" and cell["source"] == ANSWERS[name]:
        stub = next(each.source for each in paper.lab.notebooks[0].cells if each.id == name)
        paper.after(name, own(cell["source"], cell["cell_type"]))
        cell["source"] = stub


def _edits(kinds, names):
    return st.tuples(st.sampled_from(kinds), st.sampled_from(names), st.integers(0, 20))


_ANY = ["move", "copy", "paste", "scratch", "forget", "rename", "tag", "raw"]
harmless = st.tuples(
    st.lists(
        _edits([*_ANY, "delete", "retype", "change", "add"], GIVEN)
        | _edits([*_ANY, "beside"], list(ANSWERS)),
        max_size=6,
    ),
    st.sampled_from(["", "", "metadata"]),
    st.booleans(),
)


def edited(lab, plan):
    steps, stripped, crlf = plan
    paper = Paper(lab)
    for step in steps:
        _apply(paper, *step)
    if stripped:
        paper.strip()
    for cell in paper.cells if crlf else ():
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)
    return paper
