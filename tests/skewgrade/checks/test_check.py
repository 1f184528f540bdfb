import os

import nbformat
import pandas as pd
import pytest
from nbgrader.api import Gradebook

from notebooks import BIN, answer, exported, given, hidden, make_course, run, skewgrade
from skewgrade import check
from skewgrade.checks.check import recording

IMPORT = "from skewgrade import check, reference\n"
LAB = [
    given("setup", "TP, FP, FN, TN = 31, 12, 19, 938"),
    answer("rates", "rates = {'a': TP / FP, 'b': TP / FN, 'c': TP / TN}\ntotal = 1000"),
    hidden(
        "test-rates",
        IMPORT + "check(rates, {'a': TP / FP, 'b': TP / FN, 'c': TP / TN}, "
        "mistakes={'Upside down.': {'a': FP / TP}})\ncheck(total, TP + FP + FN + TN)",
        points=3,
    ),
    answer("zeror", "missed = 260"),
    hidden("test-zeror", IMPORT + "check(missed, reference.cross_validate('ZeroR').fn)", points=2),
]
RIGHT = "rates = {'a': TP / FP, 'b': TP / FN, 'c': TP / TN}\n"
PARTLY = "rates = {'a': FP / TP, 'b': TP / FN, 'c': TP / TN}\n"
NOISE = "import os\n%precision 0\nget_ipython().ast_node_interactivity = 'all'\nos.chdir('..')\n"
CLASS = {
    "s01": (RIGHT + "total = 1000", "missed = 260", [3, 2]),
    "s02": (NOISE + PARTLY + "total = 1000", "missed = 0", [2.5, 0]),
    "s03": (PARTLY + "total = True", "", [1, 0]),
    "s04": (RIGHT, "missed = 260.0", [0, 2]),
}


def hand_in(root):
    for student, (rates, zeror, _) in CLASS.items():
        notebook = nbformat.read(root / "release/small/small.ipynb", 4)
        notebook.cells[1].source, notebook.cells[3].source = rates, zeror
        (root / "submitted" / student / "small").mkdir(parents=True)
        nbformat.write(notebook, root / "submitted" / student / "small/small.ipynb")


@pytest.fixture(scope="module")
def plain_course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("plain"), LAB, plain=True)
    activated = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    run(root, "nbgrader", "generate_assignment", "small", env=activated)
    hand_in(root)
    run(root, "nbgrader", "autograde", "small", env=activated)
    return root


def test_plain_nbgrader_gives_partial_credit(plain_course):
    with Gradebook(f"sqlite:///{plain_course}/gradebook.db") as book:
        for student, (*_, earned) in CLASS.items():
            tests = ("test-rates", "test-zeror")
            scores = [book.find_grade(test, "small", "small", student).score for test in tests]
            assert scores == pytest.approx(earned), student


def test_plain_nbgrader_shows_the_hint_and_no_reference(plain_course):
    cells = nbformat.read(plain_course / "autograded/s02/small/small.ipynb", 4).cells
    assert cells[2].outputs[0].text == "Upside down.\n"
    assert cells[4].outputs[0].text == "Your answer is not right.\n"
    assert "260" not in str(cells[4].outputs)
    assert "2.58" not in str(cells[2].outputs)


def test_our_executor_gives_the_same_marks(tmp_path):
    root = make_course(tmp_path, LAB)
    skewgrade(root, "build")
    hand_in(root)
    skewgrade(root, "grade", "small")
    for student, row in exported(root).items():
        assert [float(row["test-rates"]), float(row["test-zeror"])] == CLASS[student][2]
    assert exported(root).keys() == CLASS.keys()


def test_where_points_cannot_be_found_any_miss_raises(capsys):
    assert check(0.5, 0.5, mistakes={"Never needed.": lambda: 1 / 0}) is None
    with pytest.raises(AssertionError):
        check({"a": 1, "b": 0}, {"a": 1, "b": 2}, mistakes={"Zero.": {"b": 0}})
    assert capsys.readouterr() == ("Zero.\n", "")


def test_recording_judges_nothing_and_ends_with_its_block():
    with recording() as expectations:
        check(0, 1)
        check(0, 2)
    assert [each["value"] for each in expectations] == [1, 2]
    with pytest.raises(AssertionError):
        check(0, 1)


@pytest.mark.parametrize(
    ("expected", "options", "cause"),
    [
        (len, {}, "expected value has a part"),
        (range(10**6), {}, "too large"),
        (pd.Series([1, 2], index=["a", "a"]), {}, "same label twice"),
        ({object(): 1}, {}, "has a label"),
        (1, {"mistakes": {"Hint.": object()}}, "mistake 'Hint.'"),
        (1, {"mistakes": {0.5: "Hint."}}, "must be text"),
        (1, {"rtol": float("nan")}, "rtol"),
        (1, {"digits": 0}, "digits"),
    ],
)
def test_a_check_that_cannot_work_is_refused(expected, options, cause):
    with recording(), pytest.raises(ValueError, match=cause):
        check(1, expected, **options)
