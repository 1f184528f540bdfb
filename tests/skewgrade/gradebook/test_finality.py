"""A mark leaves only when it is final, on every route."""

import csv
import json
import shutil
import zipfile

import pytest

from classroom import RIGHT, feedback, filled, grade, hand_in, release
from gradebooks import by_hand, command
from notebooks import make_course, run
from skewgrade.core.course import Course

WORK = {**RIGHT, "why": "Most are negative."}
POLICY = "c.LatePolicy.percent_per_day = 10"


def upload(course, answers=WORK, late="", file_id=900):
    work = json.dumps(filled(release(course.root), answers))
    with zipfile.ZipFile(course.root / "canvas.zip", "w") as archive:
        archive.writestr(f"onefirst{late}_11_{file_id}_small.ipynb", work)
    return command(course, "collect", "small", "canvas.zip").stdout


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def row(course):
    (found,) = csv.DictReader(command(course, "export", "small").stdout.splitlines())
    return found


def for_canvas(course):
    rows = csv.reader(command(course, "export", "small", "--format", "canvas").stdout.splitlines())
    return [row[-1] for row in rows][2:]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    course = Course.open(make_course(tmp_path_factory.mktemp("marked"), config=POLICY))
    (course.root / "list.csv").write_text('Student,ID,SIS Login ID\n"One, First",11,s01')
    command(course, "roster", "list.csv")
    command(course, "due", "small", "2027-01-15 12:00 UTC")
    upload(course)
    grade(course.root)
    by_hand(course, "s01", "why", manual_score=2)
    assert (row(course)["final"], for_canvas(course)) == ("yes", ["7"])
    return course.root


@pytest.fixture
def course(marked, tmp_path):
    return Course.open(shutil.copytree(marked, tmp_path / "course"))


def give_time(course, text="2027-01-15 13:00 UTC"):
    (course.root / "submitted/s01/small/timestamp.txt").write_text(text)


def stricter(course):
    edit(course.root / "source/small/small.ipynb", "'none': float", "'other': 1, 'none': float")
    edit(course.root / "source/small/small.ipynb", "'none': np.nan", "'other': 1, 'none': np.nan")


CHANGES = {
    "a newer upload": (lambda c: upload(c, {**WORK, "recall": "recall = 0"}), "5"),
    "a time": (give_time, "6.3"),
    "a test": (stricter, "6.25"),
    "a file of the lab's": (lambda c: (c.root / "source/small/a.csv").write_text("1"), "7"),
    "the seed": (lambda c: edit(c.root / "nbgrader_config.py", "seed = 1", "seed = 2"), "7"),
    "a limit": (
        lambda c: edit(c.root / "nbgrader_config.py", "# c.Limits.m", "c.Limits.files = 9 #"),
        "7",
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_mark_is_held_back_from_a_change_until_it_is_graded_again(course, change):
    make, score = CHANGES[change]
    make(course)
    command(course, "marks", "accept", "small", "s01")
    assert (row(course)["status"], row(course)["final"], for_canvas(course)) == ("review", "no", [])
    said = command(course, "export", "small", "--format", "moodle")
    assert "s01" not in said.stdout and "run `skewgrade grade small` (1): s01" in said.stderr
    command(course, "report", "small")
    assert (
        "no figure here: the marks of 1 student."
        in (course.root / "reports/small.html").read_text()
    )
    grade(course.root)
    assert for_canvas(course) == [score]


def test_a_mark_goes_by_contents_and_not_by_times(course):
    for path in course.root.glob("s*/**/*.ipynb"):
        path.write_bytes(path.read_bytes())
    assert for_canvas(course) == ["7"]


def test_a_mark_for_work_that_was_moved_away_is_held_back(course):
    (course.root / "submitted/s01").rename(course.root / "elsewhere")
    assert for_canvas(course) == [] and "no longer in submitted/" in row(course)["notes"]


def test_nbgraders_export_holds_final_marks_alone(course):
    hand_in(course.root, "unreadable", b"{")
    hand_in(course.root, "unmarked", filled(release(course.root), WORK))
    give_time(course)
    grade(course.root)
    said = run(course.root, "nbgrader", "export").stderr
    rows = csv.DictReader((course.root / "grades.csv").read_text().splitlines())
    assert {r["student_id"]: (r["raw_score"], r["score"], r["max_score"]) for r in rows} == {
        "s01": ("7", "6.3", "7"),
        "unmarked": ("", "", "7"),
        "unreadable": ("", "", "7"),
    }
    assert "not marked yet" in said and "is unreadable" in said


def test_feedback_is_graded_again_or_held_back_after_a_test_changes(course, tmp_path):
    root, options = course.root, ("small", f"--Exchange.root={tmp_path}/exchange")
    (root / "submitted/s01/small/submission_secret.txt").write_text("abc")
    (tmp_path / "exchange/skewlab").mkdir(parents=True)

    def pages():
        return [page.read_text() for page in tmp_path.glob("exchange/skewlab/feedback/*")]

    grade(root)
    run(root, "nbgrader", "release_feedback", *options)
    assert "<b>7</b>" in pages()[0]
    stricter(course)
    assert "lab has changed" in run(root, "nbgrader", "release_feedback", *options, ok=False).stderr
    assert not pages()
    run(root, "nbgrader", "generate_feedback", "small")
    run(root, "nbgrader", "release_feedback", *options)
    assert "<b>6.25</b>" in pages()[0]


def test_work_that_canvas_calls_late_waits_for_its_time(course):
    upload(course, late="_LATE")
    grade(course.root)
    command(course, "marks", "accept", "small", "s01")
    assert row(course)["status"] == "review" and "timestamp.txt" in row(course)["notes"]
    give_time(course)
    assert "1 unchanged" in upload(course, late="_LATE")
    grade(course.root)
    assert for_canvas(course) == ["6.3"]
    command(course, "due", "small", "none")
    assert for_canvas(course) == [] and "set the due date" in row(course)["notes"]


@pytest.mark.parametrize("late", ["", "_LATE"])
def test_a_later_upload_does_not_wipe_out_a_penalty(course, late):
    give_time(course)
    assert "timestamp.txt of the last one is kept" in upload(course, {**WORK, "rates": ""}, late)
    grade(course.root)
    assert (row(course)["status"], for_canvas(course)) == ("review", [])
    assert list(course.state.glob("earlier/small/s01/*/timestamp.txt"))


def test_work_that_canvas_no_longer_calls_late_is_not(course):
    for late in ("_LATE", ""):
        upload(course, late=late)
    assert for_canvas(course) == ["7"]


def test_an_older_download_does_not_replace_newer_work(course):
    assert "is older than" in upload(course, {**WORK, "recall": "recall = 0"}, file_id=500)
    grade(course.root)
    assert for_canvas(course) == ["7"]


def test_without_a_policy_late_work_gets_a_note(course):
    make_course(course.root)
    upload(course, late="_LATE")
    grade(course.root)
    assert for_canvas(course) == ["7"] and "Canvas marked it as late" in row(course)["notes"]


@pytest.mark.parametrize("by_collect", [True, False])
def test_a_blank_notebook_after_a_worked_one_names_the_earlier_work(course, by_collect):
    upload(course, {"recall": "# To do.\npass"}) if by_collect else hand_in(
        course.root, "s01", release(course.root)
    )
    for _ in range(2):
        (result,) = grade(course.root, force=True).results
        assert (result.status, for_canvas(course)) == ("review", [])
        kept = course.root / result.notes[0].partition("see ")[2].rstrip(".")
        assert "Most are negative." in (kept / "small.ipynb").read_text()
    command(course, "marks", "accept", "small", "s01")
    assert for_canvas(course) == ["0"] and "Set aside" in feedback(course.root, "s01")
