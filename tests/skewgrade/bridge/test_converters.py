"""One way to grade: every route runs the same confined executor and gives the same marks."""

import shutil

import pytest

from classroom import RIGHT, feedback, filled, hand_in, release
from notebooks import exported, make_course, run, skewgrade
from refusal import without_landlock

FORMGRADERS_BUTTONS = """
from nbgrader.apps import NbGrader, NbGraderAPI
app = NbGrader(); app.initialize([])
api = NbGraderAPI(config=app.config)
assert api.generate_assignment("small")["success"]
for student in sorted(api.get_submitted_students("small")):
    assert api.autograde("small", student)["success"] == (student != "truncated")
assert api.generate_feedback("small")["success"]
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("bridge") / "course")
    blank = release(root)
    source = tmp_path_factory.mktemp("private") / "answers.txt"
    source.write_text("0.62")
    hand_in(root, "right", filled(blank))
    hand_in(root, "partly", filled(blank, {"rates": "rates = {'fpr': FP / (FP + TN)}"}))
    hand_in(root, "reader", filled(blank, {"recall": f"recall = float(open('{source}').read())"}))
    hand_in(root, "renamed", filled(blank), name="small (1).ipynb")
    hand_in(root, "truncated", b'{"cells": [')
    linked = filled(blank, {**RIGHT, "recall": "recall = float(open('mine.txt').read())"})
    (hand_in(root, "linker", linked) / "mine.txt").symlink_to(source)
    return root


def test_every_route_gives_the_same_marks(course, tmp_path):
    ours, command, button = (
        shutil.copytree(course, tmp_path / name, symlinks=True) for name in "abc"
    )
    skewgrade(ours, "grade", "small")
    run(command, "nbgrader", "autograde", "small")
    run(command, "nbgrader", "generate_feedback", "small", "--force")
    run(button, "python", "-c", FORMGRADERS_BUTTONS)

    rows = exported(ours)
    scores = {student: row["score"] for student, row in rows.items()}
    assert scores == dict(right="5", partly="1", reader="0", renamed="5", truncated="", linker="3")
    for other in (command, button):
        assert exported(other) == rows
        assert list(other.rglob("mine.txt")) == [other / "submitted/linker/small/mine.txt"]
        assert "check(" not in feedback(other, "partly")
    assert (button / "release/small/small.ipynb").is_file()


def test_nbgrader_grades_only_the_student_named(course, tmp_path):
    root = shutil.copytree(course, tmp_path / "course", symlinks=True)
    run(root, "nbgrader", "autograde", "small", "--student", "right")
    assert [path.name for path in root.glob("autograded/*")] == ["right"]


def test_without_confinement_no_route_runs_students_code_unless_told_to(tmp_path):
    root = make_course(tmp_path / "course")
    trace = tmp_path / "ran"
    hand_in(root, "s1", filled(release(root), after={"setup": f"open('{trace}', 'w')"}))
    for command in (("skewgrade", "grade"), ("nbgrader", "autograde")):
        refusal = run(root, *command, "small", ok=False, preexec_fn=without_landlock).stderr
        assert "--unconfined" in refusal
        assert "Traceback" not in refusal
    assert not trace.exists()

    skewgrade(root, "build", preexec_fn=without_landlock)
    skewgrade(root, "grade", "small", "--unconfined", preexec_fn=without_landlock)
    assert trace.exists()
    assert exported(root)["s1"]["score"] == "5"
