"""A lab is proved before it is released."""

import json

import pytest

from notebooks import answer, given, hidden, make_course, skewgrade, text

CHECK = "from skewgrade import check\n"
EXPECT = "from skewlab import expect\n"
X = answer("x", "x = 1")
FAULTS = {
    "cell 2 ('test-x') gives the solution 0 of 1": [X, hidden("test-x", f"{CHECK}check(x, 2)")],
    "For `{'a': x}`, key 'a' gives 1, where 2.5 is expected": [
        X,
        hidden("test-x", CHECK + "check({'a': x}, {'a': 2.5})"),
    ],
    "For `x`, it gives a, where b, c is expected": [
        answer("x", "x = 'A'"),
        hidden("test-x", CHECK + "check(x, {'b', 'c'})"),
    ],
    "refuses the solution: x should lie from 2 to 3": [
        X,
        hidden("test-x", f"{CHECK}check(x, 1)", visible=f"{EXPECT}expect.number('x', 2, 3)"),
    ],
    "asks for a choice in `x`": [
        answer("x", "x = ['a', 'c']"),
        hidden(
            "test-x",
            CHECK + "check(x, ['a', 'c'])",
            visible=f"{EXPECT}expect.choice('x', 'abc', several=True)",
        ),
    ],
    "in cell 2 (`assert x`): '(' was never closed (line 4)": [
        X,
        hidden("cell-3f9a8b7c6d5e4f30", f"{CHECK}check(x, 1", visible="assert x"),
    ],
    "in cell 2 ('test-x'): -1 is less than": [X, hidden("test-x", "assert x", points=-1)],
    "untouched release 1": [answer("x", "x = 1"), hidden("test-x", f"{CHECK}check(1, 1)")],
    "cannot be told from the right answer: Alike.": [
        answer("x", "x = 2 * 2"),
        hidden("test-x", f"{CHECK}check(x, 4, mistakes={{'Alike.': 2 + 2}})"),
    ],
    "cell 1 ('x') fails: ZeroDivisionError": [
        answer("x", "x = 1 / 0"),
        hidden("test-x", f"{CHECK}check(x, 1)"),
    ],
    "no name that a hidden region defines": [
        answer("f", "f = abs"),
        hidden("test-f", f"{CHECK}n = -3\ncheck(f(n), 3)"),
    ],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_lab_is_not_released(tmp_path, message):
    refusal = skewgrade(make_course(tmp_path, FAULTS[message]), "build", ok=False).stderr
    assert message in refusal
    assert "Traceback" not in refusal
    assert not (tmp_path / "release").exists()


def test_likely_oversights_are_named(tmp_path):
    meant = given("meant", "1 / 0")
    meant.metadata.tags = ["raises-exception"]
    cells = [X, hidden("test-x", f"{CHECK}check(x, 1)", points=0), given("slip", "y"), meant]
    first, second = skewgrade(make_course(tmp_path, cells), "build").stderr.splitlines()
    assert "cell 2 ('test-x') is worth 0 points" in first
    assert "cell 3 ('slip') fails on the solution: NameError" in second


def test_the_release_holds_the_labs_files_and_nothing_stale(tmp_path):
    root = make_course(tmp_path)
    for name in ("source/small/data/counts.csv", "release/small/old.csv"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text("1,2")
    skewgrade(root, "build", "small")
    files = {str(p.relative_to(root / "release")) for p in root.glob("release/**/*.*")}
    assert files == {"small/small.ipynb", "small/data/counts.csv"}


@pytest.mark.parametrize("command", ["build", "grade", "export"])
def test_a_wrong_lab_or_folder_gets_one_message(tmp_path, command):
    refusal = skewgrade(tmp_path, command, "small", ok=False).stderr
    assert "not a course folder" in refusal
    refusal += skewgrade(make_course(tmp_path), command, "smal", ok=False).stderr
    assert "no lab called 'smal'. This course has: small." in refusal
    assert len(refusal.splitlines()) == 2


def challenge_lab(root, lesson, labels="pd.read_csv('labels.csv')['y']", **files):
    test = """import pandas as pd
from skewgrade import check, reference
_labels = LABELS == "yes"
check(flagged, reference.challenge(_labels, costs={(1, 0): 1}, at_most={0: 1}))"""
    cells = [text("task", "Flag those of cases.csv."), lesson, answer("flag", "flagged = [1] * 40")]
    make_course(root, [*cells, hidden("test-flag", test.replace("LABELS", labels))])
    for name, row in {"labels": "{1}", **files}.items():
        rows = (row.format(n, "yes" if n % 7 == 0 else "no") for n in range(40))
        (root / f"source/small/{name}.csv").write_text("\n".join([row.format("x", "y"), *rows]))
    return root


@pytest.mark.parametrize(
    "lesson",
    [
        text("ask", "You are scored against hidden labels."),
        text("ask", "The instructor keeps labels.csv."),
        given("setup", "pass  # You do not get labels.csv."),
        given("setup", "import glob\nlabels = glob.glob('*.png')"),
    ],
)
def test_a_challenges_labels_stay_out_whatever_the_lesson_says(tmp_path, lesson):
    root = challenge_lab(tmp_path, lesson, cases="{0}")
    for name in ("labels.xlsx", "simulate.py"):
        (root / "source/small" / name).write_text("0")
    skewgrade(root, "build")
    assert {p.name for p in tmp_path.glob("release/small/*")} == {"small.ipynb", "cases.csv"}


def test_labels_may_have_the_name_of_a_released_file_in_a_folder_of_their_own(tmp_path):
    lesson, labels = given("setup", "open('cases.csv').close()"), "pd.read_csv('kept/cases.csv').y"
    (tmp_path / "source/small/kept").mkdir(parents=True)
    root = challenge_lab(tmp_path, lesson, labels, **{"cases": "{0}", "kept/cases": "{0},{1}"})
    assert "left out: kept/cases.csv" in skewgrade(root, "build").stdout


READ = "import pandas as pd\ncases = pd.read_csv('cases.csv', sep=';').sample(frac=1)"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "which students would get in cases.csv"),
        ({"labels": "pd.read_csv('cases.csv', sep=';')['y'][::-1]"}, "from cases.csv, which"),
        ({"labels": "cases['y']"}, "from `cases`, which"),
    ],
)
def test_a_challenge_whose_labels_students_would_have_is_refused(tmp_path, options, cause):
    root = challenge_lab(tmp_path, given("setup", READ), cases="{0};{1}", **options)
    assert cause in skewgrade(root, "build", ok=False).stderr


def test_a_misspelt_lab_in_the_settings_is_named(tmp_path):
    root = make_course(tmp_path, config="c.Course.labs = {'smal': {'seed': 2}}")
    assert "'smal', which is no lab" in skewgrade(root, "build").stderr


def test_a_lab_is_not_graded_with_the_libraries_of_those_built_beside_it(tmp_path):
    for lab, module in {"a": "colorsys", "b": "netrc", "c": "wave"}.items():
        cells = [given("setup", f"import {module}"), answer("x", "x = 1"), hidden("t", "assert x")]
        root = make_course(tmp_path, cells, lab=lab)
    skewgrade(root, "build")
    keys = {lab: json.loads((root / f".skewgrade/keys/{lab}.json").read_text()) for lab in "abc"}
    loaded = [{"colorsys", "netrc", "wave"} & {*keys[lab][1][lab]["libraries"]} for lab in "abc"]
    assert loaded == [{"colorsys"}, {"netrc"}, {"wave"}]
