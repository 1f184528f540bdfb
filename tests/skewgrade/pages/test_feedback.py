"""The files that grading leaves for formgrader and for the student."""

import base64
import os
import shutil
from dataclasses import replace
from datetime import datetime

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbgrader.nbgraderformat import MetadataValidator

from graded import graded, png, result, shown
from notebooks import make_course, small_lab, text, write_notebook
from skewgrade.core.course import Course
from skewgrade.core.model import Mark, Status, WorkCell
from skewgrade.lab import master
from skewgrade.pages import feedback

HINTED = {
    "test-recall": Mark(0, ("This is <precision>.",)),
    "test-rates": Mark(2, ("See `fpr` again.",)),
}


def page_path(course, name="small"):
    return course.folder("feedback", "small", "s01") / f"{name}.html"


def page(course, lab, work, **fields):
    feedback.write_autograded(course, lab, work)
    feedback.refresh(course, lab, [result(lab, work, **fields)])
    return BeautifulSoup(page_path(course).read_text(), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


def rows(soup):
    return [words(row) for row in soup.select("#marks tbody tr")]


def test_the_autograded_notebook_is_valid_for_nbgrader_and_shows_verdicts(course, lab):
    own = [WorkCell("any id!", "raw", "<b>", None), WorkCell("cell-0", "code", "1", None)]
    work = graded(lab, marks=HINTED, own=own, status=Status.REVIEW, notes=("It timed out.",))
    feedback.write_autograded(course, lab, work)
    path = course.folder("autograded", "small", "s01") / "small.ipynb"
    notebook = nbformat.reader.reads(path.read_text())
    nbformat.validate(notebook)
    MetadataValidator().validate_nb(notebook)
    cells = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}
    assert "It timed out." in notebook.cells[0].source
    assert cells["test-recall"].source == "assert 0 <= recall <= 1"
    assert cells["test-recall"].metadata.nbgrader.points == 2
    verdict = cells["test-recall"].outputs[-1].data["text/plain"]
    assert verdict == "Automatic mark: 0 of 2\nThis is <precision>."


def test_the_page_opens_with_each_mark_and_hint(course, lab):
    work = graded(lab, marks=HINTED, outputs={"setup": (shown({"image/png": png()}),)})
    soup = page(course, lab, work)
    assert words(soup.select_one("#total")) == "2 / 7 so far: 2 points not marked yet"
    assert rows(soup) == [
        "recall 0 / 2 ✗ No marks This is <precision>.",
        "rates 2 / 3 Part marks See fpr again.",
        "why – / 2 Not marked yet",  # noqa: RUF001
    ]
    assert soup.select_one("#notebook img")["src"].endswith(png())
    assert soup.select("#notebook math")
    assert all(soup.find(id=link["href"][1:]) for link in soup.select("#marks a"))


@pytest.mark.parametrize(
    "said", ["<!-- cells -->\nx", '<img alt="<!-- rows -->\n">', "$$<!-- cells -->\n$$", "</style>"]
)
def test_no_words_of_a_marker_or_a_student_are_taken_for_a_seam_of_the_page(course, lab, said):
    work = graded(lab, status=Status.REPAIRED)
    comments = {("small", cell.grade_id): said for cell in lab.notebooks[0].cells if cell.grade_id}
    soup = page(course, lab, work, comments=comments, students_notes=(said,))
    assert said in soup.select_one(".notice").get_text()
    written = page_path(course).read_text()
    assert written.count("<tr class=") == written.count('<div class="verdict') == 3
    assert written.count('<div class="cell') == len(lab.notebooks[0].cells)


def test_peoples_marks_comments_and_the_late_penalty_show(course, lab):
    soup = page(
        course,
        lab,
        graded(lab, marks=HINTED),
        manual={"why": 1.5, "test-recall": 2},
        comments={("small", "why"): "Name the `<rate>` $p$", ("small", "recall"): "Fair enough."},
        seconds_late=5400,
        penalty=1,
    )
    assert words(soup.select_one("#total")) == "4.5 / 7"
    assert rows(soup)[0].endswith("A marker set this mark. Marker's comment: Fair enough.")
    assert rows(soup)[2] == "why 1.5 / 2 Part marks Marker's comment: Name the <rate> p"
    assert soup.select("#marks math")
    assert "precision" not in words(soup)
    assert "1.5 h after the deadline. A late penalty of 1 " in words(soup.select_one("#late"))


def test_nothing_hidden_reaches_either_file(course, lab):
    soup = page(course, lab, graded(lab, marks=HINTED))
    notebook = (course.folder("autograded", "small", "s01") / "small.ipynb").read_text()
    source = (course.folder("source", "small") / "small.ipynb").read_text()
    for secret in ("HIDDEN", "check(", "FP / (FP + TN)", "swamps", "base rate"):
        assert secret in source
        assert secret not in notebook + str(soup) + soup.get_text()


def test_a_notebook_from_plain_nbgrader_is_not_shown_since_it_holds_hidden_tests(course, lab):
    shutil.copytree(course.folder("source", "small"), course.folder("autograded", "small", "s01"))
    feedback.refresh(course, lab, [result(lab, graded(lab), stamp="")])
    soup = BeautifulSoup(page_path(course).read_text(), "html.parser")
    assert len(rows(soup)) == 3
    assert "HIDDEN" not in soup.get_text()


def test_unreadable_work_replaces_an_earlier_page_with_its_cause(course, lab):
    page(course, lab, graded(lab))
    soup = page(course, lab, graded(lab, status=Status.UNREADABLE, notes=("It is cut short.",)))
    assert "It is cut short." in words(soup)
    assert words(soup.select_one("#total")) == "No mark"
    assert not soup.select("#marks, #notebook")
    assert not list(course.folder("autograded", "small", "s01").iterdir())


def test_a_page_is_written_only_when_it_would_differ(course, lab):
    work = graded(lab)
    standing = result(lab, work)
    assert feedback.refresh(course, lab, [replace(standing, stamp="")]) == 0
    feedback.write_autograded(course, lab, work)
    assert [feedback.refresh(course, lab, [standing]) for _ in range(2)] == [1, 0]
    assert feedback.refresh(course, lab, [standing], force=True) == 1
    page_path(course).unlink()
    assert feedback.refresh(course, lab, [standing]) == 1
    feedback.write_autograded(course, lab, graded(lab, answers={"why": "Newer."}))
    assert feedback.refresh(course, lab, [standing]) == 1
    assert "Newer." in page_path(course).read_text()
    assert feedback.refresh(course, lab, [result(lab, work, manual={"why": 1})]) == 1


def test_the_receipt_is_that_of_the_graded_submission(course, lab):
    submitted = course.folder("submitted", "small", "s01")
    submitted.mkdir(parents=True)
    receipt = {"timestamp.txt": b"2027-01-02 09:00:00.120000 UTC", "submission_secret.txt": b"ab12"}
    for name, content in {**receipt, "page.html": b"<script>"}.items():
        (submitted / name).write_bytes(content)
    work = graded(lab, timestamp=datetime(2027, 1, 2, 9))
    feedback.write_autograded(course, lab, work)
    (submitted / "submission_secret.txt").write_text("collected since")
    feedback.refresh(course, lab, [result(lab, work)])
    for step in ("autograded", "feedback"):
        files = course.folder(step, "small", "s01").iterdir()
        assert {path.name: path.read_bytes() for path in files if path.stem != "small"} == receipt


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("<script>"),
        lambda path: path.write_text("a" * 300),
        lambda path: path.symlink_to(path.with_name("private")),
        os.mkfifo,
        os.mkdir,
    ],
)
def test_a_receipt_that_is_something_else_is_not_copied(course, lab, make):
    submitted = course.folder("submitted", "small", "s01")
    submitted.mkdir(parents=True)
    (submitted / "private").write_text("private")
    make(submitted / "submission_secret.txt")
    feedback.write_autograded(course, lab, graded(lab))
    files = course.folder("autograded", "small", "s01").iterdir()
    assert [path.name for path in files] == ["small.ipynb"]


def test_released_and_pasted_pictures_are_embedded(tmp_path):
    root = make_course(tmp_path, [text("figure", "![tree](<a tree.png>)"), *small_lab()])
    (root / "source/small/a tree.png").write_bytes(base64.b64decode(png(9)))
    course = Course.open(root)
    lab = master.load(course, "small")
    pasted = {"é.png": {"image/png": png(10)}, "broken.png": 7}
    own = [WorkCell("mine", "markdown", "![](attachment:é.png)", None, pasted)]
    images = page(course, lab, graded(lab, own=own))("img")
    assert [image["src"].partition(",")[2] for image in images] == [png(9), png(10)]


def test_each_notebook_of_a_lab_has_its_page_until_it_leaves_the_lab(course):
    second = course.folder("source", "small") / "two.ipynb"
    write_notebook(second, small_lab()[:5])
    lab = master.load(course, "small")
    assert len(rows(page(course, lab, graded(lab)))) == 3
    soup = BeautifulSoup(page_path(course, "two").read_text(), "html.parser")
    assert rows(soup) == ["recall 2 / 2 ✓ Full marks"]
    assert "7 / 9 for the whole lab" in words(soup)
    second.unlink()
    lab = master.load(course, "small")
    page(course, lab, graded(lab))
    assert not list(course.root.rglob("two.*"))
