from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.api import MissingEntry

from gradebooks import (
    by_hand,
    course_and_lab,
    dump,
    graded,
    handed_in,
    nbgraders,
    results,
    save,
    scores,
    start_afresh,
)
from notebooks import answer, hidden, small_lab
from skewgrade.core.model import Mark, Student
from skewgrade.gradebook import open_book


@pytest.fixture
def small(tmp_path):
    return course_and_lab(tmp_path)


def stamps(course):
    with open_book(course) as book:
        return book.stamps("small")


def test_nbgrader_sees_the_same_marks(small):
    course, lab = small
    mark = Mark(0.5, ("A hint.",), ("A mistake.",), ("0.3",))
    first = graded(lab, "s01", "repaired", notes=["Mended."], scores={"test-recall": mark})
    save(course, lab, first, graded(lab, "s02", why=None))
    found = results(course, lab)
    assert (found["s01"].status, found["s01"].notes) == ("repaired", ("Mended.",))
    assert found["s01"].marks[0].automatic == mark
    assert scores(found["s01"]) == {"test-recall": 0.5, "test-rates": 3, "why": None}
    assert stamps(course)["s01"] == handed_in(course, lab, first).stamp
    with nbgraders(course) as book:
        one, two = (book.find_submission("small", student) for student in ("s01", "s02"))
        assert (one.score, one.max_score, one.needs_manual_grade) == (3.5, 7, True)
        assert (two.score, two.needs_manual_grade) == (5, False)
        assert book.find_comment("why", "small", "small", "s02").comment == "No response."


def test_unreadable_work_leaves_no_score_and_loses_no_mark(small):
    course, lab = small
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "why", manual_score=2)
    save(course, lab, graded(lab, "s01", "unreadable"))
    result = results(course, lab)["s01"]
    assert (result.status, result.score) == ("unreadable", None)
    assert set(scores(result).values()) == {None}
    with nbgraders(course) as book, pytest.raises(MissingEntry):
        book.find_submission("small", "s01")
    save(course, lab, graded(lab, "s01"))
    assert results(course, lab)["s01"].score == 7


def test_work_that_waits_for_grading_is_neither_missing_nor_final(small):
    course, lab = small
    save(course, lab, *(graded(lab, s, at=datetime(2027, 1, 1)) for s in ("s01", "s02")))
    with open_book(course) as book:
        book.add_students([Student("s03"), Student("s04")])
    for student, day in [("s02", 2), ("s03", 1), ("s05", 1)]:
        folder = course.folder("submitted", "small", student)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "timestamp.txt").write_text(f"2027-01-0{day} 00:00:00 UTC")
    assert [(r.status, r.score) for r in results(course, lab).values()] == [
        *(("graded", 5), ("review", 5), ("review", None), ("missing", None), ("review", None))
    ]


def test_review_lasts_until_a_person_clears_the_flag_and_returns_with_new_work(small):
    course, lab = small
    save(course, lab, graded(lab, "s01", "review"))
    with nbgraders(course) as book:
        notebook = book.find_submission_notebook("small", "small", "s01")
        assert notebook.flagged
        notebook.flagged = False
        book.db.commit()
    save(course, lab, graded(lab, "s01", "review"))
    assert results(course, lab)["s01"].status == "graded"
    save(course, lab, graded(lab, "s01", "review", recall="other"))
    assert results(course, lab)["s01"].status == "review"
    save(course, lab, graded(lab, "s01"))
    assert results(course, lab)["s01"].status == "graded"


def test_a_persons_flag_survives_regrading(small):
    course, lab = small
    save(course, lab, graded(lab, "s01"))
    with nbgraders(course) as book:
        book.find_submission_notebook("small", "small", "s01").flagged = True
        book.db.commit()
    save(course, lab, graded(lab, "s01"))
    assert results(course, lab)["s01"].notes == ("Flagged in formgrader.",)


def test_a_mark_on_a_test_follows_the_answer_that_it_tests(small):
    course, lab = small
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "test-recall", manual_score=1, extra_credit=0.5)
    by_hand(course, "s01", "test-rates", manual_score=1)
    by_hand(course, "s01", "rates", comment="Use the counts.")
    save(course, lab, graded(lab, "s01", recall="An answer.  \r\n", rates="new"))
    result = results(course, lab)["s01"]
    assert scores(result) == {"test-recall": 1.5, "test-rates": 3, "why": None}
    assert not result.comments
    assert "Use the counts." in result.notes[0] and "mark of 1 on test-rates" in result.notes[1]


def test_a_test_of_another_name_is_for_the_answers_above_it(tmp_path):
    cells = [answer("a", "a = 1"), hidden("t1", "assert a"), answer("b", "b = 1")]
    course, lab = course_and_lab(tmp_path, [*cells, answer("c", "c = 1"), hidden("t2", "assert b")])
    save(course, lab, graded(lab, "s01"))
    for test in ("t1", "t2"):
        by_hand(course, "s01", test, manual_score=0.5)
    # A new test between b and c changes what t2 is for, though the student changed nothing.
    more = [hidden("t3", "assert b"), answer("c", "c = 1"), hidden("t2", "assert b")]
    course, lab = course_and_lab(tmp_path, [*cells, *more])
    save(course, lab, graded(lab, "s01"))
    assert scores(results(course, lab)["s01"]) == {"t1": 0.5, "t3": 1, "t2": 0.5}
    save(course, lab, graded(lab, "s01", c="changed"))
    assert scores(results(course, lab)["s01"]) == {"t1": 0.5, "t3": 1, "t2": 1}


@pytest.mark.parametrize(("kind", "mark"), [("code", 2), ("markdown", None)])
def test_prose_beneath_a_written_answer_is_part_of_it(small, kind, mark):
    course, lab = small
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "why", manual_score=2)
    save(course, lab, graded(lab, "s01", below={"why": (kind, "more")}))
    assert scores(results(course, lab)["s01"])["why"] == mark


def test_stamps_do_not_vouch_for_what_another_program_changed(small):
    course, lab = small
    save(course, lab, *(graded(lab, f"s0{n}") for n in range(1, 5)), graded(lab, "s05", "missing"))
    by_hand(course, "s01", "why", manual_score=2)
    by_hand(course, "s02", "test-rates", auto_score=0)
    with nbgraders(course) as book:
        book.remove_student("s03")
        book.remove_submission("small", "s04")
        book.remove_student("s05")
    assert list(stamps(course)) == ["s01"]
    assert {s: r.score for s, r in results(course, lab).items()} == {
        **{"s01": 7, "s02": 2, "s03": None, "s04": None, "s05": None}
    }


@pytest.mark.parametrize("name", ["o'x", "<b onclick=x>", "a~27~b", "caf\udce9"])
def test_an_id_that_formgrader_would_not_escape_is_graded_under_an_alias(small, name):
    course, lab = small
    save(course, lab, graded(lab, name))
    assert [(s, r.score) for s, r in results(course, lab).items()] == [(name, 5)]
    assert list(stamps(course)) == [name]
    with nbgraders(course) as book:
        assert not set(book.students[0].id) & set("<>'")


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """A course, its lab, and the lab without its written question."""
    root = tmp_path_factory.mktemp("course")
    shorter = course_and_lab(root, small_lab()[:-1])[1]
    return *course_and_lab(root), shorter


STEPS = st.one_of(
    st.tuples(st.just("hand in"), st.sampled_from(["A", "B", None, "unreadable"])),
    st.tuples(st.just("mark"), st.sampled_from([0, 1, 2])),
    st.tuples(st.just("ask"), st.booleans()),
)


@given(st.lists(STEPS, min_size=4, max_size=10))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_an_answer_always_has_the_last_mark_that_it_was_given(versions, steps):
    course, full, shorter = versions
    start_afresh(course)
    lab, text, given_for = full, "A", {}
    for step, value in [("hand in", "A"), *steps]:
        text = value if step == "hand in" else text
        lab = (full if value else shorter) if step == "ask" else lab
        can_mark = lab is full and text != "unreadable"
        if step == "mark" and can_mark:
            by_hand(course, "s01", "why", manual_score=value, comment=f"On {text}.")
            given_for[text] = value
        work = graded(lab, "s01", "unreadable" if text == "unreadable" else "graded", why=text)
        save(course, lab, work)
        once = dump(course)
        save(course, lab, work)
        assert dump(course) == once
        result = results(course, lab)["s01"]
        if can_mark and text in given_for:
            assert result.marks[-1].manual == given_for[text]
            assert result.comments == {("small", "why"): f"On {text}."}
        else:
            assert all(mark.manual is None for mark in result.marks) and not result.comments
            assert len(result.notes) == 2 * len(given_for)
