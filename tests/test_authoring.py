"""docs/authoring.md, followed as it is written."""

import re

import nbformat
from nbformat import v4

from notebooks import REPO, answer, exported, given, hidden, make_course, skewgrade, written

BLOCKS = re.findall(r"```\w+\n(.*?)\n```", (REPO / "docs/authoring.md").read_text(), re.S)


def block(words):
    return next(text for text in BLOCKS if words in text)


def holding(cell, source):
    cell.source = source
    return cell


def test_a_new_lab_with_an_exercise_a_hint_and_another_seed(tmp_path):
    settings = given("settings", block("SEED = 1"))
    settings.metadata.tags = ["course-settings"]
    test = block("HIDDEN TESTS").replace("mistakes={", "mistakes={" + block("a percentage"))
    cells = [
        given("setup", block("setup_notebook")),
        settings,
        given("evaluate", block("load_data")),
        holding(answer("fpr", ""), block("BEGIN SOLUTION")),
        holding(hidden("test-fpr", "", points=2), test),
        holding(written("why", "", ""), block("MARK SCHEME")),
    ]
    root = make_course(tmp_path, cells, config="c.Course.labs = {'small': {'seed': 2}}")
    skewgrade(root, "build")

    notebook = nbformat.read(root / "release/small/small.ipynb", 4)
    assert not re.search("rival|MARK SCHEME|_j48", v4.writes(notebook))
    # J48 makes 36 false positives with seed 2, and 42 with seed 1.
    for student, value in {"s01": "36 / 10923", "s02": "42 / 10923", "s03": "3600 / 10923"}.items():
        notebook.cells[3].source = f"false_positive_rate = {value}"
        (folder := root / "submitted" / student / "small").mkdir(parents=True)
        nbformat.write(notebook, folder / "small.ipynb")
    skewgrade(root, "grade", "small")
    assert [float(row["test-fpr"]) for row in exported(root).values()] == [2, 0, 0]
    assert "This is a percentage." in (root / "feedback/s03/small/small.html").read_text()
