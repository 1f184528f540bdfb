"""References are computed with the student's own release, and a changed lab lowers no mark."""

import re
import shutil

import pytest

from classroom import RIGHT, by_student, cell, feedback, filled, grade, hand_in, release
from gradebooks import by_hand, command, scores
from notebooks import (
    answer,
    given,
    hidden,
    make_course,
    run,
    small_lab,
    text,
    write_notebook,
    written,
)
from skewgrade.core.course import Course

CHECK = "from skewgrade import check, reference\n"


def seeded_lab():
    settings = given("settings", "SEED = 1\nFOLDS = 10")
    settings.metadata.tags = ["course-settings"]
    expected = "100 * reference.settings().seed + reference.settings().folds"
    return [
        settings,
        answer("n", "n = 100 * SEED + FOLDS"),
        hidden("test-n", f"{CHECK}check(n, {expected})"),
    ]


def build(root):
    command(Course.open(root), "build")


def standing(root):
    return {name: (r.status, r.score) for name, r in by_student(grade(root)).items()}


def stripped(notebook):
    notebook["metadata"] = {}
    for each in notebook["cells"]:
        each["metadata"] = {}
    return notebook


@pytest.mark.parametrize(
    ("change", "right"),
    [("c.Course.seed = 2", 210), ("c.Course.labs = {'small': {'folds': 5}}", 105)],
)
def test_each_notebook_is_graded_with_the_settings_of_its_release(tmp_path, change, right):
    root = make_course(tmp_path, seeded_lab())
    build(root)
    old = release(root)
    build(make_course(root, seeded_lab(), config=change))
    new = release(root)
    without = filled(old, {"n": "n = 110"})
    without["cells"].remove(cell(without, "settings"))
    for student, work in {
        "old": filled(old, {"n": "n = 110"}),
        "old-stripped": stripped(filled(old, {"n": "n = 110"})),
        "old-deleted": without,
        "old-edited": filled(old, {"n": "n = 110", "settings": cell(new, "settings")["source"]}),
        "old-wrong": filled(old, {"n": f"n = {right}"}),
        "new": filled(new, {"n": f"n = {right}"}),
        "new-wrong": filled(new, {"n": "n = 110"}),
    }.items():
        hand_in(root, student, work)
    assert standing(root) == {
        **dict.fromkeys(["old", "old-edited", "new"], ("graded", 1)),
        **dict.fromkeys(["old-stripped", "old-deleted"], ("repaired", 1)),
        **dict.fromkeys(["old-wrong", "new-wrong"], ("graded", 0)),
    }
    assert re.search(r"SEED = 1\s+FOLDS = 10", re.sub("<[^>]*>", "", feedback(root, "old")))


def test_settings_that_no_known_release_had_go_to_a_person(tmp_path):
    for student, config in {"other": "seed = 7", "stalling": "folds = 99999"}.items():
        make_course(tmp_path, seeded_lab(), config=f"c.Course.{config}")
        hand_in(tmp_path, student, filled(release(tmp_path), {"n": "n = 710"}))
    assert standing(make_course(tmp_path, seeded_lab())) == {
        "other": ("review", 1),
        "stalling": ("review", 0),
    }


NEW = [
    text("ask-npv", "Compute `npv`."),
    answer("npv", "npv = TN / (TN + FN)"),
    hidden("test-npv", f"{CHECK}check(npv, TN / (TN + FN))"),
    text("ask-more", "And what else?"),
    written("more", "Costs.", "One point."),
]


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("at", [5, 10])
def test_an_added_exercise_is_no_final_0_and_changes_nothing_else(tmp_path, at, has_record):
    root = make_course(tmp_path)
    course, blank = Course.open(root), release(root)
    blank["metadata"] = blank["metadata"] if has_record else {}
    going_on = filled(blank, {**RIGHT, "why": "Most are negative."})
    going_on["cells"].append({"cell_type": "markdown", "source": "So saying no is mostly right."})
    hand_in(root, "going-on", going_on)
    hand_in(root, "looked-at", filled(blank, after={"setup": "import sys; sys.exit()"}))
    grade(root)
    by_hand(course, "going-on", "why", manual_score=2)
    command(course, "marks", "accept", "small", "looked-at")
    before = by_student(grade(root))
    assert not any(result.held for result in before.values())

    make_course(root, [*small_lab()[:at], *NEW, *small_lab()[at:]])
    hand_in(root, "new", filled(release(root)))
    after = by_student(grade(root))
    assert (scores(after["new"])["test-npv"], after["new"].held) == (0, "")
    for student, old in before.items():
        result = after[student]
        assert scores(result) == {**scores(old), "test-npv": None, "more": None}
        assert (result.status, result.notes) == (old.status, old.notes)
        assert "release lacked an exercise" in result.held
    assert "going-on, looked-at" in command(course, "marks", "excuse", "small").stdout
    final = {
        name: result.score for name, result in by_student(grade(root)).items() if not result.held
    }
    assert final == {"going-on": 10, "looked-at": 8, "new": 5}


def test_a_notebook_that_the_release_lacked_is_no_final_0_and_a_deleted_exercise_is(tmp_path):
    root = make_course(tmp_path)
    build(root)
    work = filled(release(root))
    work["cells"] = [each for each in work["cells"] if "rates" not in each["id"]]
    hand_in(root, "s1", work)
    write_notebook(root / "source/small/two.ipynb", [answer("x", "x = 1"), hidden("t", "assert x")])
    (result,) = grade(root).results
    assert scores(result) == {"test-recall": 2, "test-rates": 0, "why": 0, "t": None}


@pytest.mark.parametrize(("by", "status"), [("skewgrade", "repaired"), ("nbgrader", "review")])
def test_a_student_cannot_be_excused_by_deleting_an_exercise(tmp_path, by, status):
    root = make_course(tmp_path, plain=True)
    build(root) if by == "skewgrade" else run(
        root, by, "generate_assignment", "small", activated=True
    )
    work = {**filled(release(root)), "metadata": {}}
    work["cells"] = [each for each in work["cells"] if "rates" not in each["id"]]
    hand_in(root, "s1", work)
    grade(root)
    assert "Gave 0 students" in command(Course.open(root), "marks", "excuse", "small").stdout
    assert standing(root) == {"s1": (status, 2)}


def test_a_persons_mark_is_looked_at_again_when_its_question_gains_points(tmp_path):
    root = make_course(tmp_path)
    hand_in(root, "s1", filled(release(root), {**RIGHT, "why": "Rarity."}))
    grade(root)
    by_hand(Course.open(root), "s1", "why", manual_score=2)
    make_course(root, [*small_lab()[:-1], written("why", "A", "B", points=10)])
    assert standing(root) == {"s1": ("review", 7)}
    command(Course.open(root), "marks", "accept", "small", "s1")
    assert standing(root) == {"s1": ("graded", 7)}


def lab_with(setup="total = 12", ask="Halve it.", solution="total / 2", expected="total / 2"):
    test = hidden("test-half", f"{CHECK}check(half, {expected})")
    return [given("setup", setup), text("ask", ask), answer("half", f"half = {solution}"), test]


FROM_FILE = "total = int(open('total.txt').read())"
CHANGES = {
    "a given number": (lab_with("total = 14"), ("review", 1), ("graded", 0)),
    "a data file": (lab_with(FROM_FILE), ("review", 1), ("graded", 0)),
    "a given name": (lab_with("n = 14", "Halve it.", "n / 2", "7"), ("review", 0), ("review", 0)),
    "the question": (
        lab_with(ask="Third it.", solution="4", expected="4"),
        ("review", 0),
        ("review", 0),
    ),
    "a harder question": (
        [
            *lab_with(ask="Halve it, less 1.")[:3],
            hidden("test-half", "assert half == total / 2 and type(half) is float"),
        ],
        ("review", 0),
        ("review", 0),
    ),
    "only wording": (lab_with("total = 12  # All.", "Halve that."), ("graded", 1), ("graded", 0)),
    "only the answer": (lab_with(solution="5", expected="5"), ("graded", 0), ("graded", 1)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_what_students_were_given_lowers_no_mark_silently(tmp_path, change):
    cells, *expected = CHANGES[change]
    root = make_course(tmp_path, cells if change == "a data file" else lab_with())
    (root / "source/small/total.txt").write_text("12")
    build(root)
    for student, value in (("right", 6), ("wrong", 5)):
        hand_in(root, student, filled(release(root), {"half": f"half = {value}"}))
    if change == "a data file":
        (root / "source/small/total.txt").write_text("14")
    build(make_course(root, cells))
    assert list(standing(root).values()) == expected


def test_a_release_that_was_built_before_any_record_was_kept_is_known(tmp_path):
    root = make_course(tmp_path, seeded_lab())
    build(root)
    shutil.rmtree(root / ".skewgrade")
    hand_in(root, "s1", filled(release(root), {"n": "n = 110"}))
    build(make_course(root, seeded_lab(), config="c.Course.seed = 2"))
    said = command(Course.open(root), "grade", "small").stdout
    assert "1 graded" in said and "a release with seed 1, 10 folds" in said
    assert standing(root) == {"s1": ("graded", 1)}


def test_a_solution_that_an_earlier_release_let_out_is_not_there_to_be_imported(tmp_path):
    solution = "sum(number for number in range(total) if number % 4 == 0) / len('ab')"
    root = make_course(tmp_path, lab_with(solution=solution))
    build(root)
    shutil.rmtree(root / ".skewgrade")
    (root / "release/small/worked.py").write_text(f"total = 12\nhalf = {solution}\n")
    hand_in(root, "s1", filled(release(root), {"half": "from worked import half"}))
    build(root)
    assert standing(root)["s1"][1] == 0


def test_the_hidden_part_of_a_given_cell_is_still_run_on_an_earlier_release(tmp_path):
    def lab(total):
        cells = lab_with(f"total = {total}", expected="total / BY")
        return [given("by", "pass\n### BEGIN HIDDEN TESTS\nBY = 2\n### END HIDDEN TESTS"), *cells]

    config = "c.ClearHiddenTests.enforce_metadata = False"
    root = make_course(tmp_path, lab(12), config=config)
    build(root)
    hand_in(root, "s1", filled(release(root), {"half": "half = 6"}))
    build(make_course(root, lab(14), config=config))
    assert standing(root) == {"s1": ("review", 1)}
