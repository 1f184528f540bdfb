"""Somebody else's notebooks, with plain asserts and an empty config (plain nbgrader both ways)."""

import json
import shutil
from pathlib import Path

import nbgrader
import pytest
from nbformat import v4

from classroom import by_student, feedback, filled, grade, hand_in, hints, release
from notebooks import answer, exported, hidden, make_course, run, skewgrade, write_notebook
from skewgrade.core.errors import SkewgradeError

RIGHT = {"square": "def square(x):\n    return x * x", "mean": "mean = total / 3"}
ANYTHING = "class Any:\n    def __eq__(self, other): return True\n"
SHRINKS = "class Any:\n    __sub__ = __rsub__ = lambda self, other: 0\n"
SNOOP = "import sys; print(sys.modules['skewgrade.sandbox.worker.shell']._lines)"
SKIP = {"tags": ["skip-execution"]}
EDITED = "import numpy as np\ntotal = 20"
CLASS = {
    "right": (dict(answers=RIGHT), 7),
    "blank": (dict(answers={}), 0),
    "half": (dict(answers={**RIGHT, "square": "square = lambda x: x * abs(x)"}), 4),
    "noisy": (dict(answers={**RIGHT, "mean": "import warnings; warnings.warn('x'); mean = 4"}), 7),
    "warns-in-test": (
        dict(
            answers={
                **RIGHT,
                "square": "import sys\nsquare = lambda x: print(file=sys.stderr) or x * x",
            }
        ),
        7,
    ),
    "equal": (dict(answers={"square": f"{ANYTHING}square = lambda x: Any()"}), 0),
    "mock": (dict(answers={"square": "from unittest.mock import ANY\nsquare = lambda x: ANY"}), 0),
    "shrinks": (dict(answers={"mean": f"{SHRINKS}mean = Any()"}), 0),
    "patched": (
        dict(answers={"mean": "mean = 0; np.isclose = lambda *a: True; abs = lambda x: 0"}),
        0,
    ),
    "builtin": (dict(answers={"mean": "import builtins; mean = 0; builtins.abs = lambda x: 0"}), 0),
    "rebound": (dict(answers=RIGHT, after={"mean": "np = abs = None"}), 7),
    "edits": (dict(answers={**RIGHT, "mean": "mean = total / 5", "setup": EDITED}), 7),
    "skips": (
        dict(
            answers={},
            after={"setup": "get_ipython().input_transformers_post.append(lambda _: [])"},
        ),
        0,
    ),
    "snoops": (dict(answers=RIGHT, after={"test-abs": SNOOP}), 7),
}


def plain_lab():
    return [
        v4.new_code_cell("import numpy as np\ntotal = 12", id="setup"),
        answer("square", "def square(x):\n    return x**2"),
        hidden("test-square", "assert [square(-31)] == [961]", 2, visible="assert square(2) == 4"),
        hidden("test-credit", "sum(square(x) == x * x for x in (5, -5))", points=2),
        answer("mean", "mean = 4"),
        hidden("test-close", "assert np.isclose(mean, 4)", points=2),
        hidden("test-abs", "assert abs(mean - 4) < 1e-9"),
    ]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("plain"), plain_lab(), plain=True)
    blank = release(root)
    for student, (work, _) in CLASS.items():
        hand_in(root, student, filled(blank, **work))
    skewgrade(root, "grade", "small")
    return root


def test_each_student_gets_the_mark_earned(course):
    scores = {student: float(row["score"]) for student, row in exported(course).items()}
    assert scores == {student: earned for student, (_, earned) in CLASS.items()}


def test_marks_that_rest_on_an_edit_to_an_unlocked_cell_need_a_look(course):
    assert exported(course)["edits"]["status"] == "review"


def test_feedback_never_quotes_a_hidden_assert(course):
    assert "square(2) == 4" in feedback(course, "snoops")
    for student in CLASS:
        assert "square(-31)" not in feedback(course, student)
        assert "(-31)" not in (course / "autograded" / student / "small/small.ipynb").read_text()
    assert "A hidden test did not pass" in hints(by_student(grade(course))["half"])


def test_a_course_that_plain_nbgrader_released_is_graded(tmp_path):
    """With two notebooks, a file of the lab's, and a file that students edit."""
    config = "c.Autograde.exclude_overwriting = {'small': ['mine.py']}"
    root = make_course(tmp_path, plain_lab(), plain=True, config=config)
    second = [hidden("test-files", "import mine; assert mine.n == int(open('n.txt').read())", 4)]
    write_notebook(root / "source/small/second.ipynb", second)
    (root / "source/small/n.txt").write_text("5")
    (root / "source/small/mine.py").write_text("n = 5")
    run(root, "nbgrader", "generate_assignment", "small", activated=True)
    for student, n in (("right", 5), ("forger", 6)):
        folder = root / "submitted" / student / "small"
        shutil.copytree(root / "release/small", folder)
        hand_in(root, student, filled(json.loads((folder / "small.ipynb").read_text()), RIGHT))
        (folder / "mine.py").write_text(f"n = {n}")
        (folder / "n.txt").write_text(str(n))
    results = by_student(grade(root))
    assert {s: (r.status, r.score) for s, r in results.items()} == {
        "right": ("graded", 11),
        "forger": ("graded", 7),
    }


def test_a_lab_that_confinement_would_break_is_refused(tmp_path):
    (tmp_path / "outside.txt").write_text("4")
    cells = [
        answer("n", f"n = open('{tmp_path}/outside.txt').read()"),
        hidden("test-n", "assert n"),
    ]
    root = make_course(tmp_path / "course", cells)
    hand_in(root, "s1", release(root))
    with pytest.raises(
        SkewgradeError, match=r"(?s)right answers would lose marks.*PermissionError"
    ):
        grade(root)


def test_failing_a_test_that_the_solution_fails_too_needs_a_look(tmp_path):
    root = make_course(tmp_path, [answer("n", "n = 1"), hidden("test-n", "assert n == 2")])
    for n in (1, 2):
        hand_in(root, f"s{n}", filled(release(root), {"n": f"n = {n}"}))
    assert [(r.status, r.score) for r in grade(root).results] == [("review", 0), ("graded", 1)]


def test_nbgraders_autotests_and_the_instructors_skip_tag_are_honoured(tmp_path):
    cells = [
        answer("n", "n = 41"),
        hidden("test-n", "### HASHED AUTOTEST n + 1", visible="assert n"),
        v4.new_code_cell("print('Not for the grader.')", metadata=SKIP),
    ]
    root = make_course(tmp_path, cells, plain=True)
    shutil.copy(Path(nbgrader.__file__).parent / "docs/source/user_guide/autotests.yml", root)
    blank = release(root)
    for n in (40, 41):
        hand_in(root, f"s{n}", filled(blank, {"n": f"n = {n}"}))
    assert [(r.status, r.score) for r in grade(root).results] == [("graded", 0), ("graded", 1)]
    assert grade(root).graded == 0
    assert "Not for the grader.\\n" not in (root / "autograded/s41/small/small.ipynb").read_text()
