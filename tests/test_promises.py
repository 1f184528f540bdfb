"""Each promise's test passes, and fails when the promise is broken on purpose."""

import zipfile

import pytest

from classroom import by_student, feedback, filled, grade, hand_in, release
from gradebooks import command
from notebooks import answer, hidden, make_course
from skewgrade.core.course import Course
from skewgrade.core.model import Mark, Student
from skewgrade.gradebook import finality, marked_answers
from skewgrade.grading import marks, release_settings
from skewgrade.intake.collect import owners
from skewgrade.lab import secrets
from skewgrade.lms import download
from term import Term


def plays(*steps):
    def play(root):
        term = Term()
        try:
            for name, *args in (("begin",), *steps):
                getattr(term, name)(*args)
                term.export()
        finally:
            term.teardown()

    return play


def releases_no_copy(root):
    make_course(root)
    (root / "source/small/old.txt").write_text("The majority class swamps it.")
    command(Course.open(root), "build")
    assert not (root / "release/small/old.txt").exists()


def feeds_back_no_secret(root):
    printing = "print('.ti spmaws ssalc ytirojam ehT'[::-1])"
    hand_in(make_course(root), "s1", filled(release(root), after={"setup": printing}))
    grade(root)
    assert "swamps" not in feedback(root, "s1")


def files_nothing_on_a_number_alone(root):
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        archive.writestr("First One_12_assignsubmission_file/small.ipynb", "")
        archive.writestr("s1.ipynb", "")
    students = [Student("s1", "First", "One"), Student("s2", "Other", "Two", lms_user_id="12")]
    download.collect(Course.open(make_course(root)), "small", root / "a.zip", students)
    assert not (root / "submitted/s2").exists()


def gives_nothing_for_false(root):
    make_course(root, [answer("x", "x = 1"), hidden("test-x", "x == 1")])
    hand_in(root, "s1", filled(release(root), {"x": "x = 2"}))
    assert by_student(grade(root))["s1"].score == 0


def forgetting(by_hand, set_aside, *rest, real=marked_answers.carry_over):
    return real(by_hand, {}, *rest)


def ignoring_the_answer(by_hand, set_aside, before, now, columns, real=marked_answers.carry_over):
    return real(by_hand, set_aside, now, now, columns)


RESUBMITS = [("hand_in", "s1", 0, "Luck."), ("grade",)]
PROMISES = {
    "a mark needs a recorded pass": (
        gives_nothing_for_false,
        (marks, "earned", lambda test, *endings: test.points),
    ),
    "references have the seed of the student's release": (
        plays(("change", "seed"), ("grade",)),
        (release_settings, "of", lambda work, lab, known: (lab.settings, "")),
    ),
    "what a release lacked waits for a person": (
        plays(("change", "has_extra"), ("grade",)),
        (marks, "NOT_ASKED", Mark(1)),
    ),
    "the release is proved clean": (releases_no_copy, (secrets, "_given_away", lambda *_: "")),
    "feedback is proved clean": (feeds_back_no_secret, (secrets, "_given_away", lambda *_: "")),
    "a mark is of the newest work": (
        plays(("hand_in", "s1", 2, "Rarity.")),
        (finality, "_outdated", lambda *_: ""),
    ),
    "a mark is fully marked": (plays(), (finality, "_unfinished", lambda *_: "")),
    "work is a student's only when all the evidence agrees": (
        files_nothing_on_a_number_alone,
        (owners, "_agrees", lambda *_: True),
    ),
    "a person's mark belongs to the answer that they saw": (
        plays(*RESUBMITS),
        (marked_answers, "carry_over", ignoring_the_answer),
    ),
    "a person's mark is never lost": (
        plays(*RESUBMITS, ("hand_in", "s1", 0, "Rarity."), ("grade",)),
        (marked_answers, "carry_over", forgetting),
    ),
}


@pytest.mark.parametrize("promise", PROMISES)
def test_a_broken_promise_is_noticed(tmp_path_factory, monkeypatch, promise):
    holds, sabotage = PROMISES[promise]
    holds(tmp_path_factory.mktemp("kept"))
    monkeypatch.setattr(*sabotage)
    with pytest.raises(AssertionError):
        holds(tmp_path_factory.mktemp("broken"))
