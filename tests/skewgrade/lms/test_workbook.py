import csv
import zipfile

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import classroom
from gradebooks import (
    by_hand,
    command,
    course_and_lab,
    graded,
    nbgraders,
    results,
    save,
    start_afresh,
)
from notebooks import small_lab, written
from skewgrade.core.errors import SkewgradeError
from skewgrade.gradebook import open_book
from skewgrade.lms.workbook import entries, sheets

FILE = "small-marks.xlsx"
ANSWERS = {"s01": "Base rate.", "s02": "Luck.", "s03": "Base rate.  ", "s04": None}


@pytest.fixture
def small(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, *(graded(lab, student, why=text) for student, text in ANSWERS.items()))
    command(course, "marks", "export", "small")
    return course, lab


def edit(course, **cells):
    """Row 7 holds `Base rate.`, and row 8 `Luck.`"""
    book = openpyxl.load_workbook(course.root / FILE)
    for name, value in cells.items():
        book["why"][name] = value
    book.save(course.root / FILE)


def take(course, *more, ok=True):
    return command(course, "marks", "import", "small", FILE, *more, ok=ok)


def marks(course, lab):
    return [result.marks[-1].manual for result in results(course, lab).values()][:3]


def test_a_sheet_has_the_scheme_on_top_like_answers_together_and_no_names(small):
    course, _ = small
    rows = list(openpyxl.load_workbook(course.root / FILE)["why"].values)
    assert "out of 2\n\nWhy does accuracy mislead?" in rows[0][0]
    assert rows[1][0] == "Mark scheme\n\nOne point for naming the base rate."
    assert rows[2][0] == "Model answer\n\nThe majority class swamps it."
    assert [row[:4] for row in rows[6:]] == [
        ("Base rate.", None, None, 2),
        ("Luck.", None, None, 1),
    ]
    with zipfile.ZipFile(course.root / FILE) as archive:
        assert not any(b"s01" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("style", ["0%", "0.00%", "#,##0.0 %"])
def test_a_percentage_is_no_mark(small, style):
    course, lab = small
    book = openpyxl.load_workbook(course.root / FILE)
    book["why"]["B7"], book["why"]["B7"].number_format = 1, style
    book.save(course.root / FILE)
    assert "the mark '100%' is not a number" in take(course, ok=False).stderr
    assert marks(course, lab) == [None] * 3


def test_an_export_never_replaces_a_filled_workbook_unasked(small):
    with pytest.raises(SkewgradeError, match="may hold marks"):
        command(small[0], "marks", "export", "small")


def test_formgrader_sees_marks_and_comments(small):
    course, lab = small
    edit(course, B7="1,5", C7="Say more.", B8=0)
    assert "Recorded 3 marks and 2 comments" in take(course).stdout
    assert marks(course, lab) == [1.5, 0, 1.5]
    with nbgraders(course) as book:
        submission = book.find_submission("small", "s03")
        assert (submission.score, submission.needs_manual_grade) == (6.5, False)
        assert book.find_comment("why", "small", "small", "s03").comment == "Say more."
    assert "Recorded 0 marks and 0 comments" in take(course).stdout


def test_an_import_says_how_many_answers_await_a_mark(small):
    for cells, left in (({"C7": "Say more."}, 3), ({"B7": 0}, 1), ({"B7": 1}, 1), ({"B8": 2}, 0)):
        edit(small[0], **cells)
        assert f"{left} written answers await" in take(small[0]).stdout


@pytest.mark.parametrize("mark", [" 0.5 ", ",5", "5E-01", "\uff10\uff0e\uff15"])
def test_spellings_of_a_mark(small, mark):
    course, lab = small
    edit(course, B8=mark)
    take(course)
    assert marks(course, lab)[1] == 0.5


def test_feedback_shows_them(tmp_path):
    course, _ = course_and_lab(tmp_path)
    answers = {**classroom.RIGHT, "why": "Base rate."}
    classroom.hand_in(tmp_path, "s01", classroom.filled(classroom.release(tmp_path), answers))
    classroom.grade(tmp_path)
    command(course, "marks", "export", "small")
    edit(course, B7=1.25, C7="Say more.")
    take(course)
    page = classroom.feedback(tmp_path, "s01")
    assert "Say more." in page and "6.25" in page


@pytest.mark.parametrize("mark", [2.5, -1, "two", "nan", "1/2", True])
def test_a_bad_mark_is_refused_by_row_and_the_rest_go_in(small, mark):
    course, lab = small
    edit(course, B7=mark, C7="Refused too.", B8=1)
    assert "Sheet why, row 7: the mark" in take(course, ok=False).stderr
    assert marks(course, lab) == [None, 1, None]
    assert not results(course, lab)["s01"].comments


def test_a_changed_answer_is_refused_for_that_student_alone(small):
    course, lab = small
    edit(course, B7=2, B8=1)
    save(course, lab, graded(lab, "s01", why="Luck."))
    assert "row 7: for 1 of its 2 students, the answer has changed" in take(course, ok=False).stderr
    assert marks(course, lab) == [None, 1, 2]


def test_a_mark_given_in_formgrader_meanwhile_is_not_overwritten_unasked(small):
    course, lab = small
    by_hand(course, "s02", "why", manual_score=2, comment="Fine.")
    take(course)
    assert results(course, lab)["s02"].comments and marks(course, lab)[1] == 2
    edit(course, B8=1)
    assert "row 8: the mark in the gradebook was changed to 2" in take(course, ok=False).stderr
    assert marks(course, lab)[1] == 2
    take(course, "--overwrite")
    assert marks(course, lab)[1] == 1


def test_a_workbook_corrects_its_own_marks_but_not_newer_ones(small):
    course, lab = small
    edit(course, B7=1, B8=1)
    take(course)
    by_hand(course, "s02", "why", manual_score=0)
    edit(course, B7=2)
    assert "1 in the gradebook are newer" in take(course).stdout
    assert marks(course, lab) == [2, 0, 2]


def test_a_second_export_shows_the_marks_and_splits_those_that_differ(small):
    course, lab = small
    by_hand(course, "s01", "why", manual_score=1, comment="=Good")
    command(course, "marks", "export", "small", "--force")
    rows = list(openpyxl.load_workbook(course.root / FILE)["why"].values)
    assert [row[:4] for row in rows[6:8]] == [
        *(("Base rate.", 1, "=Good", 1), ("Base rate.", None, None, 1))
    ]
    by_hand(course, "s01", "why", manual_score=2)
    take(course, "--overwrite")
    assert marks(course, lab) == [2, None, None]


def test_rows_may_be_sorted_and_saved_as_csv_with_columns_moved(small):
    course, lab = small
    edit(course, B7="0,5", B8=2)
    rows = list(openpyxl.load_workbook(course.root / FILE)["why"].values)
    with (course.root / "why.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(row[::-1] for row in reversed(rows))
    command(course, "marks", "import", "small", "why.csv")
    assert marks(course, lab) == [0.5, 2, 0.5]


def test_a_sort_that_left_the_keys_behind_gives_nobody_anothers_mark(small):
    course, lab = small
    edit(course, A7="Luck.", B7=0, A8="Base rate.", B8=2)
    assert take(course, ok=False).stderr.count("only some columns sorted") == 2
    assert marks(course, lab) == [None] * 3


def test_copies_of_a_row_that_disagree_and_a_lost_key_are_refused(small):
    course, lab = small
    key = openpyxl.load_workbook(course.root / FILE)["why"]["F8"].value
    edit(course, B7=1, F7=None, B8=1, A9="Luck.", B9=2, F9=key, B12=4)
    refusals = take(course, ok=False).stderr
    assert refusals.count("a copy of this row") == 2 and "row 7: its Key" in refusals
    assert "row 12" not in refusals and marks(course, lab) == [None] * 3


def test_other_files_are_refused_whole(small):
    course, _ = small
    edit(course, B7=1)
    (course.root / "source/small").rename(course.root / "source/other")
    with pytest.raises(SkewgradeError, match="another lab"):
        command(course, "marks", "import", "other", FILE)
    edit(course, B6="Score")
    with pytest.raises(SkewgradeError, match="one column headed Mark"):
        entries.read(course.root / FILE)
    with pytest.raises(SkewgradeError, match="no sheet of answers"):
        entries.read(course.root / "nbgrader_config.py")


def test_long_ids_get_sheets_of_their_own(tmp_path):
    names = [f"{'question' * 5}{n}" for n in range(2)]
    course, lab = course_and_lab(tmp_path, [*small_lab(), *(written(n, "A", "B") for n in names)])
    save(course, lab, graded(lab, "s01"))
    command(course, "marks", "export", "small")
    titles = openpyxl.load_workbook(tmp_path / FILE).sheetnames
    assert len(set(titles)) == 3 and max(map(len, titles)) <= 31


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return course_and_lab(tmp_path_factory.mktemp("course"))


AWKWARD = ["=1+1", '="x"', "#N/A", "_x0041_", "a\0\x0b\ufffe\ud800b", "😀" * 40_000, "007", "Key"]


@given(st.lists(st.sampled_from(AWKWARD) | st.text().filter(str.strip), min_size=1, max_size=8))
@example(AWKWARD)
@settings(derandomize=True, deadline=None, max_examples=15)
def test_any_answer_stays_text_and_can_be_marked(shared, texts):
    course, lab = shared
    start_afresh(course)
    save(course, lab, *(graded(lab, f"s{n}", why=text) for n, text in enumerate(texts)))
    with open_book(course) as book:
        (course.root / FILE).write_bytes(sheets.write(lab, book.written_answers("small").answers))
    sheet = openpyxl.load_workbook(course.root / FILE)["why"]
    for answer, _, _, _, more, _ in sheet.iter_rows(min_row=7):
        assert answer.data_type == "s" and len(answer.value.encode("utf-16-le")) < 2 * 32_767
        assert bool(more.value) == answer.value.endswith("[cut]")
    edit(course, **{f"B{row}": 1 for row in range(7, sheet.max_row + 1)})
    take(course)
    assert {result.score for result in results(course, lab).values()} == {6}


@pytest.mark.parametrize("label", ["Total", "TOTALS:", "Mean mark", None])
def test_a_row_of_totals_is_passed_over(small, label):
    course, lab = small
    edit(course, B7=1, B8=2, A10=label, B10=3)
    take(course)
    assert marks(course, lab) == [1, 2, 1]


def test_a_clash_in_both_mark_and_comment_names_both(small):
    course, _ = small
    other = (course.root / FILE).read_bytes()
    command(course, "marks", "export", "small", "--force")
    edit(course, B8=1, C8="Mine.")
    take(course)
    (course.root / FILE).write_bytes(other)
    edit(course, B8=2, C8="Theirs.")
    refusal = take(course, ok=False).stderr
    assert "the mark in the gradebook was changed to 1" in refusal and "the comment" in refusal
