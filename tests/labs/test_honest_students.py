"""A lost mark is the student's own doing. Simulated students with untidy habits."""

import shutil

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from classroom import by_student, filled, grade, hand_in, release
from notebooks import REPO
from skewgrade.core.model import Role
from skewgrade.workflows.demo import students

LAB1, LAB2, LAB3 = LABS = "lab1-evaluation", "lab2-prevalence", "lab3-rebalancing"
SHUFFLES = "def shuffle(rows):\n    rows.randomize(Random(5))\n\nshuffle(data)"
NPV = 'performance["NPV"] = TN / (TN + FN)'
RAW = "raise NotImplementedError()"
# Changed answers, own cells by the cell that they follow, and the status.
HABITS = {
    LAB1: {
        "alias": ({}, {"load": "explore = data; explore.sort(0)"}, "repaired"),
        "helper": ({}, {"load": SHUFFLES}, "repaired"),
        "two-cells": ({}, {"load": "mine = [data]", "class-counts": "mine[0].sort(1)"}, "repaired"),
        "needed": ({"npv": NPV + " * one"}, {"load": "one = 1; [data][0].sort(0)"}, "repaired"),
        "below-its-test": ({"npv": RAW}, {"test-npv": NPV}, "review"),
        "at-the-end": (
            {"npv": RAW},
            {"slider": "performance.update(NPV=TN / (TN + FN))"},
            "review",
        ),
    },
    LAB2: {
        "pop": ({}, {"load-rare": 'y = rare_train.pop("no_show")'}, "repaired"),
        "drop": ({}, {"draw": '_ = drawn.drop(columns="ticket", inplace=True)'}, "repaired"),
        "in-an-answer": (
            {"f1-scan": students.right(LAB2, 0)["f1-scan"] + "\nold = drawn; del old['ticket']"},
            {},
            "repaired",
        ),
    },
    LAB3: {
        "folds": ({}, {"settings": "FOLDS = 2"}, "repaired"),
        "shuffle": ({}, {"load": "data.randomize(Random(3))"}, "repaired"),
        "needed": (
            {"brier": "brier_score = brier"},
            {"load": "data.sort(0)\nbrier = lambda y, p: np.mean((p - y) ** 2)"},
            "repaired",
        ),
    },
}
# What there is to disturb in each lab, and things that are done to it.
OBJECTS = {
    LAB1: {"data": ["{}.sort(2)", "{}.delete(0)"], "performance": ["{}.clear()"], "SEED": []},
    LAB2: {
        "rare_train": ["{}.dropna(axis=1, thresh=10**6, inplace=True)", "{}['lead_days'] *= 2"],
        "drawn": ["{}.sort_values('ticket', inplace=True, ignore_index=True)", "{}['fold'] = 0"],
        "np": ["{}.mean = max"],
    },
    LAB3: {
        "data": ["{}.sort(2)"],
        "p_logistic": ["{}[:] = 0"],
        "matrices": ["{}.clear()"],
        "FOLDS": [],
    },
}
SHAPES = [
    "{do}",
    "mine = {name}\n{do_mine}",
    "for mine in [{name}]:\n    {do_mine}",
    "def tidy(mine):\n    {do_mine}\ntidy({name})",
    "mine = globals()['{name}']\n{do_mine}",
    "{name} = 3",
    "del {name}",
    "%time print(len(str({name})))",
    "import os; os.chdir('..'); max = sum = 0",
]


def own_cells(lab):
    places = [c["id"] for c in release(REPO, lab)["cells"] if c["cell_type"] == "code"]

    @st.composite
    def cell(draw):
        name = draw(st.sampled_from(sorted(OBJECTS[lab])))
        action = draw(st.sampled_from(OBJECTS[lab][name] or ["{} += 1"]))
        shape = draw(st.sampled_from(SHAPES))
        return shape.format(name=name, do=action.format(name), do_mine=action.format("mine"))

    return st.dictionaries(st.sampled_from(places[2:-1]), cell(), min_size=2, max_size=3)


def drawn(lab, count):
    """Seeded examples, gathered so that one run of the grader takes them all."""
    found = []

    @settings(derandomize=True, deadline=None, max_examples=count + 1, phases=[Phase.generate])
    @given(own_cells(lab))
    def gather(cells):
        found.append(cells)

    gather()
    return found[1:]


@pytest.fixture(scope="module", params=LABS)
def graded(request, tmp_path_factory):
    lab, root = request.param, tmp_path_factory.mktemp("honest")
    shutil.copytree(REPO / "source" / lab, root / "source" / lab)
    blank, right = release(root, lab), students.right(lab, 0)
    wrong = {
        name: kinds["wrong"][0] for name, kinds in students.bank(lab).items() if "wrong" in kinds
    }
    for student, (answers, own, _) in HABITS[lab].items():
        hand_in(root, student, filled(blank, {**right, **answers}, after=own), lab)
    hand_in(root, "wrong", filled(blank, wrong), lab)
    examples = drawn(lab, {LAB1: 10, LAB2: 8, LAB3: 4}[lab])
    for number, own in enumerate(examples):
        hand_in(root, f"right-{number}", filled(blank, right, after=own), lab)
        if number % 2:
            hand_in(root, f"wrong-{number}", filled(blank, wrong, after=own), lab)
    return lab, examples, by_student(grade(root, lab))


def lost(result):
    return [m.grade_id for m in result.marks if m.role is Role.TEST and m.score != m.points]


def test_each_habit_leaves_right_answers_their_marks(graded):
    lab, _, results = graded
    for student, (_, _, status) in HABITS[lab].items():
        assert (lost(results[student]), results[student].status) == ([], status), student


def test_own_cells_lower_no_mark_without_a_review(graded):
    _, examples, results = graded
    for number, own in enumerate(examples):
        result = results[f"right-{number}"]
        assert not lost(result) or result.status == "review", own
    assert any(results[f"right-{n}"].status != "graded" for n in range(len(examples)))


def test_own_cells_raise_no_wrong_answers_mark(graded):
    _, examples, results = graded
    for number in range(1, len(examples), 2):
        marks = zip(results[f"wrong-{number}"].marks, results["wrong"].marks, strict=True)
        assert all(mark.score <= plain.score for mark, plain in marks), examples[number]
