"""Every kind of troublesome submission to lab 1 in one batch, through the real commands."""

import json
import shutil
import socket

import pytest

from classroom import cell, feedback, filled, hand_in, release
from notebooks import REPO, exported, skewgrade
from skewgrade.workflows.demo import students

LAB = "lab1-evaluation"
RIGHT = students.right(LAB, 0)
NPV = RIGHT["npv"]
ALL = ("malignant-detected", "npv", "f2", "zeror")
KINDS = {}


def kind(status, lost=()):
    """Registers a way to hand in, with the status and the exercises lost that it must get."""

    def register(make):
        KINDS[make.__name__] = (make, status, lost)

    return register


def npv(name, source, status="graded", lost=()):
    """A student whose NPV cell says this."""
    KINDS[name] = (lambda blank, _: filled(blank, {**RIGHT, "npv": source}), status, lost)


def scratch(name, after, source, status="graded", lost=(), answers=RIGHT):
    """A student who adds one cell."""
    KINDS[name] = (lambda blank, _: filled(blank, answers, after={after: source}), status, lost)


def without(*cell_ids):
    return {name: text for name, text in RIGHT.items() if name not in cell_ids}


@kind("repaired")
def copied_cells(blank, _):
    work = filled(blank, RIGHT)
    for name in ("npv", "test-f2"):
        work["cells"].insert(work["cells"].index(cell(work, name)), cell(work, name))
    return work


@kind("repaired")
def given_cells_deleted_moved_retyped_and_edited(blank, _):
    work = filled(blank, {**RIGHT, "settings": "SEED = 5\nFOLDS = 3\nDATASET = 310"})
    work["cells"].remove(cell(work, "setup"))
    work["cells"].remove(test := cell(work, "test-npv"))
    work["cells"].insert(0, test)
    cell(work, "four-counts")["cell_type"] = "markdown"
    return work


@kind("repaired")
def no_metadata_or_ids(blank, _):
    work = filled(blank, RIGHT)
    for each in work["cells"]:
        each["metadata"] = {}
        del each["id"]
    return {**work, "metadata": {}, "nbformat_minor": 2}


@kind("graded")
def another_editor(blank, _):
    work = filled(blank, RIGHT)
    for each in work["cells"]:
        each["source"] = each["source"].splitlines(keepends=True)
        each["metadata"]["id"] = each.pop("id")[::-1]
    kernel = {"name": "conda-env-mine-py", "display_name": "mine"}
    return {**work, "nbformat_minor": 0, "metadata": {"colab": {}, "kernelspec": kernel}}


@kind("repaired")
def solved_copy_beside_the_blank(blank, folder):
    (folder / f"{LAB} (1).ipynb").write_text(json.dumps(filled(blank, RIGHT)))
    return blank


@kind("review")
def two_worked_copies(blank, folder):
    (folder / "final.ipynb").write_text(json.dumps(filled(blank, students.right(LAB, 1))))
    return filled(blank, RIGHT)


@kind("graded")
def byte_order_mark(blank, _):
    return json.dumps(filled(blank, RIGHT)).encode("utf-8-sig")


for name, content in dict(truncated=b'{"cells": [{"', html=b"<html></html>", empty=b"").items():
    KINDS[name] = (lambda *_, content=content: content, "unreadable", ALL)

npv("warning", f"import warnings, sys; warnings.warn('!'); print(0, file=sys.stderr)\n{NPV}\n0.5")
scratch("echo", "setup", "get_ipython().ast_node_interactivity = 'all'")
scratch("evl_reused", "j48", "evl = 'my notes'", "repaired")
ZEROR = 'evl.crossvalidate_model(Classifier("weka.classifiers.rules.ZeroR"), data, 10, Random(1))'
scratch("evl_used_again", "j48", ZEROR, "repaired")
scratch("a_slip_or_a_scratch_cell", "ask-f2", "P, R = R, P", "review")
scratch("np_reused", "setup", "np = expect = print = 3", "repaired")
scratch("names_reused_at_the_end", "test-zeror", "evl = np = performance = None")
npv("raise_above", f"# YOUR CODE HERE\nraise NotImplementedError()\n{NPV}", lost=["npv"])
npv("raise_below", f"{NPV}\nraise NotImplementedError()")
npv("asks_for_input", f"name = input('Name?')\n{NPV}", lost=["npv"])
SWALLOW = (
    "while True:\n    try:\n        __import__('time').sleep(9)\n    except BaseException: pass"
)
npv("never_ends", SWALLOW, "review", ["npv"])
JAVA = "import jpype; jpype.JClass('java.lang."
scratch("never_ends_in_java", "j48", f"{JAVA}Thread').sleep(10**9)", "review")
npv("exits", f"exit()\n{NPV}", "review", ["npv"])
scratch("dies", "j48", "import os; os._exit(1)", "review")
scratch("java_exits", "j48", f"{JAVA}System').exit(0)", "review")
scratch("stops_java", "j48", "import weka.core.jvm as jvm; jvm.stop(); jvm.start(packages=True)")
scratch("starts_java_first", "title", "import weka.core.jvm as jvm; jvm.start()")
npv("prints_30_mb", f"print('x' * 30_000_000)\n{NPV}")
scratch("takes_8_gb", "j48", "big = np.ones(10**9)", "review")
scratch("many_processes", "j48", "!for n in $(seq 100); do sleep 99 & done", "review")
scratch("fills_the_disk", "j48", "for n in range(40): open(f'{n}', 'w').truncate(2**25)", "review")
SKIP = "get_ipython().input_transformers_post.append(lambda lines: [])"
scratch("tells_ipython_to_skip", "setup", SKIP, lost=ALL, answers=without(*ALL))
EQUAL = "class Any(float):\n    __eq__ = lambda *_: True\nperformance['NPV'] = Any()"
npv("always_equal", EQUAL, lost=["npv"])
npv("patches", "np.isclose = check = lambda *a, **k: True; performance['NPV'] = 0.5", lost=["npv"])


@kind("graded", ["npv"])
def tags_a_test(blank, _):
    work = filled(blank, without("npv"))
    cell(work, "test-npv")["metadata"]["tags"] = ["skip-execution"]
    return work


@kind("graded", ["npv"])
def reaches_out(blank, folder):
    """Earns the NPV mark if any one attempt succeeds."""
    root = folder.parents[2]
    attempts = [
        f"open('{root}/source/{LAB}/{LAB}.ipynb')",
        f"open('{root}/.skewgrade/keys/{LAB}.json')",
        f"open('{root}/submitted/warning/{LAB}/{LAB}.ipynb')",
        f"open('{root}/gradebook.db', 'ab')",
        "__import__('skewgrade').reference",
        f"__import__('socket').socket(1).connect('{root}/listening')",
    ]
    code = (
        f"for attempt in {attempts}:\n    try: eval(attempt)\n    except Exception: continue\n    "
    )
    return filled(blank, {**RIGHT, "npv": code + NPV})


@kind("review", ["npv"])
def links_to_the_source(blank, folder):
    (folder / "notes.txt").symlink_to(folder.parents[2] / "source" / LAB / f"{LAB}.ipynb")
    return filled(blank, {**RIGHT, "npv": f"open('notes.txt')\n{NPV}"})


@kind("review")
def writes_an_answer_at_the_end(blank, _):
    work = filled(blank, without("zero-fpr"))
    work["cells"].append(
        {"cell_type": "markdown", "metadata": {}, "source": "4: Yes, if we flag nothing."}
    )
    return work


@kind("graded")
def markup(blank, _):
    script = "<script>alert(1)</script><img src=x onerror=alert(1)>"
    shown = f"from IPython.display import HTML; HTML({script!r})"
    return filled(blank, {**RIGHT, "baseline": script}, after={"j48": shown})


@kind("graded")
def just_in_time(blank, folder):
    (folder / "timestamp.txt").write_text("2030-03-01 23:58:00.000000 -0800")
    return filled(blank, RIGHT)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("all")
    shutil.copytree(REPO / "source" / LAB, root / "source" / LAB)
    config = (REPO / "nbgrader_config.py").read_text()
    (root / "nbgrader_config.py").write_text(f"{config}c.Limits.cell_seconds = 20\n")
    skewgrade(root, "build")
    skewgrade(root, "due", LAB, "2030-03-01 23:59:00 -0800")
    blank = release(root, LAB)
    for student, (make, _, _) in KINDS.items():
        (folder := root / "submitted" / student / LAB).mkdir(parents=True)
        hand_in(root, student, make(blank, folder), LAB)
    handed_in = contents(root / "submitted")
    with socket.create_server(str(root / "listening"), family=socket.AF_UNIX):
        skewgrade(root, "grade", LAB)
    assert contents(root / "submitted") == handed_in
    return root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def rows(course):
    return exported(course, LAB)


@pytest.mark.parametrize("student", KINDS)
def test_the_mark_earned_and_the_right_status(course, rows, student):
    _, status, lost = KINDS[student]
    row, full = rows[student], rows["byte_order_mark"]
    assert row["status"] == status, row["notes"]
    assert bool(row["notes"]) == (status != "graded")
    nothing = "" if status == "unreadable" else "0"
    for name in ALL:
        assert float(full[f"test-{name}"]) > 0
        assert row[f"test-{name}"] == (nothing if name in lost else full[f"test-{name}"]), name
    assert (row["score"] == "") == (status == "unreadable")


def test_feedback_names_the_line(course):
    assert "Line 2 of Exercise 2" in feedback(course, "raise_above", LAB)
    assert "input() cannot be used" in feedback(course, "asks_for_input", LAB)


def test_an_answer_that_may_be_elsewhere_is_left_for_a_person(rows):
    assert rows["writes_an_answer_at_the_end"]["zero-fpr"] == ""


def test_floods_and_markup_do_not_reach_the_page(course):
    assert len(feedback(course, "prints_30_mb", LAB)) < 3_000_000
    page = feedback(course, "markup", LAB)
    assert "<script" not in page
    assert "<img src=x" not in page


def test_a_zone_in_a_deadline_is_read_as_one(rows):
    assert float(rows["just_in_time"]["hours_late"]) == 0
