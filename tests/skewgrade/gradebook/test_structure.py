import csv
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

import classroom
from gradebooks import by_hand, course_and_lab, dump, graded, nbgraders, results, save, scores
from notebooks import answer, hidden, run, small_lab, text, write_notebook, written
from skewgrade.core.course import Course
from skewgrade.gradebook import open_book, structure
from skewgrade.lab import master


def backups(course):
    """Those made before a change, and not after marking."""
    return sorted(p for p in (course.state / "backups").glob("*.db") if "marks" not in p.name)


def test_an_unchanged_lab_writes_nothing(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    before = (tmp_path / "gradebook.db").read_bytes()
    with open_book(course) as book:
        book.sync(lab)
    assert (tmp_path / "gradebook.db").read_bytes() == before
    assert not backups(course)


def test_changed_tests_keep_marks_and_the_due_date_after_a_backup(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    with open_book(course) as book:
        book.set_due(lab, datetime(2027, 1, 15))
    by_hand(course, "s01", "why", manual_score=2, comment="Good.")
    by_hand(course, "s01", "test-rates", manual_score=1)
    before = dump(course)
    cells = [cell for cell in small_lab() if cell.id != "test-rates"]
    cells[4] = hidden("test-recall", "assert recall", points=4)
    course, changed = course_and_lab(tmp_path, [*cells, hidden("new", "assert rates")])
    assert results(course, changed)["s01"].status == "review"
    save(course, changed, graded(changed, "s01"))

    result = results(course, changed)["s01"]
    assert (result.status, scores(result)) == ("graded", {"test-recall": 4, "why": 2, "new": 1})
    assert result.comments == {("small", "why"): "Good."}
    assert "mark of 1 on test-rates, as the lab no longer has" in result.notes[0]
    with nbgraders(course) as book:
        submission = book.find_submission("small", "s01")
        assert (submission.score, submission.max_score) == (7, 7)
        assert submission.duedate == datetime(2027, 1, 15)
    (backup,) = backups(course)
    with closing(sqlite3.connect(backup)) as sql:
        assert sorted(sql.iterdump()) == before


def test_a_lab_changed_and_changed_back_is_graded_again(tmp_path):
    shorter = course_and_lab(tmp_path, small_lab()[:-1])[1]
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    with open_book(course) as book:
        book.sync(shorter)
        book.sync(lab)
        assert book.stamps("small") == {}


def test_a_mark_above_reduced_points_needs_a_look(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "why", manual_score=2)
    course, lab = course_and_lab(tmp_path, [*small_lab()[:-1], written("why", "A", "B", points=1)])
    save(course, lab, graded(lab, "s01"))
    result = results(course, lab)["s01"]
    assert result.status == "review" and "mark of 2, but is worth 1" in result.notes[0]
    with nbgraders(course) as book:
        assert book.find_submission("small", "s01").needs_manual_grade
    by_hand(course, "s01", "why", manual_score=1)
    assert results(course, lab)["s01"].status == "graded"


def test_notebooks_come_and_go_and_a_task_keeps_its_mark(tmp_path):
    task = text("task", "Tidy your code.")
    flags = {"grade": False, "solution": False, "locked": True, "task": True}
    task.metadata["nbgrader"] = {"schema_version": 3, "grade_id": "task", "points": 2, **flags}
    course, lab = course_and_lab(tmp_path, [*small_lab(), task])
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "task", manual_score=2, comment="Tidy.")
    second = tmp_path / "source/small/second.ipynb"
    write_notebook(second, [answer("x", "x = 1"), hidden("test-x", "assert x")])
    for total in (8, 7):
        lab = master.load(course, "small")
        save(course, lab, graded(lab, "s01"))
        with nbgraders(course) as book:
            assert book.find_submission("small", "s01").score == total
        assert results(course, lab)["s01"].score == total
        second.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A course that plain nbgrader released and graded, with a person's marks."""
    root = tmp_path_factory.mktemp("plain")
    cells = [answer("x", "x = 2"), hidden("test-x", "assert x == 2"), written("why", "A", "B")]
    course, _ = course_and_lab(root, cells)
    run(root, "nbgrader", "generate_assignment", "small", activated=True)
    classroom.hand_in(root, "s01", work(root, "Because."))
    run(root, "nbgrader", "autograde", "small", activated=True)
    by_hand(course, "s01", "why", manual_score=1.5, comment="Nearly.")
    return root


def work(root, why):
    return classroom.filled(classroom.release(root), {"x": "x = 2", "why": why})


def copy_of(root, folder):
    course = Course.open(shutil.copytree(root, folder / "course"))
    return course, master.load(course, "small")


def test_our_cells_are_those_that_nbgrader_stores(plain, tmp_path):
    course, lab = copy_of(plain, tmp_path)
    with open_book(course) as book, book.database.reading() as sql:
        assert structure.stored(sql, "small")[1] == structure.wanted(lab)
    assert results(course, lab)["s01"].score == 2.5
    assert len(backups(course)) == 1


@pytest.mark.parametrize(("why", "score"), [("Because.", 2.5), ("Another answer.", 1)])
def test_taking_over_keeps_the_marks_of_unchanged_answers(plain, tmp_path, why, score):
    course, _ = copy_of(plain, tmp_path)
    classroom.hand_in(course.root, "s01", work(course.root, why))
    (result,) = classroom.grade(course.root).results
    assert (result.status, result.score) == ("graded", score)
    assert ("mark of 1.5" in " ".join(result.notes)) == (score == 1)


def test_the_gradebook_from_before_a_takeover_can_be_put_back(plain, tmp_path):
    course, _ = copy_of(plain, tmp_path)
    classroom.grade(course.root)
    shutil.copy(backups(course)[0], course.root / "gradebook.db")
    assert classroom.grade(course.root).results[0].score == 2.5


def test_marks_whose_answers_are_gone_are_kept_for_a_person_to_check(plain, tmp_path):
    course, lab = copy_of(plain, tmp_path)
    shutil.rmtree(course.root / "autograded")
    for _ in range(2):
        save(course, lab, graded(lab, "s01", at=datetime(2027, 1, 1)))
        result = results(course, lab)["s01"]
        assert (result.status, result.score) == ("review", 2.5)
        assert "still fit" in result.notes[0]


def test_nbgraders_export_agrees(tmp_path):
    course, lab = course_and_lab(tmp_path, config="c.LatePolicy.percent_per_day = 10")
    with open_book(course) as book:
        book.set_due(lab, datetime(2027, 1, 1))
    save(course, lab, graded(lab, "s01"), graded(lab, "s02", at=datetime(2027, 1, 3)))
    run(tmp_path, "nbgrader", "export")
    rows = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert {row["student_id"]: float(row["score"]) for row in rows} == {"s01": 5, "s02": 4}
