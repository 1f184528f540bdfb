"""What intake makes of a student's folder."""

import os
from datetime import datetime

import pytest

from edits import ANSWERS, Paper, load_lab, passed, sources
from notebooks import answer, given, hidden, small_lab, text, write_notebook
from skewgrade import intake
from skewgrade.core.model import Limits
from skewgrade.core.untrusted_folder import load

CHECKPOINT = ".ipynb_checkpoints/small-checkpoint.ipynb"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return load_lab(tmp_path_factory.mktemp("course"))


@pytest.fixture
def read(lab, tmp_path):
    def checked(status, note="", folder=tmp_path, **limits):
        submission = intake.read(lab, "s01", folder, Limits(**limits))
        assert submission.status == status, submission.notes
        assert note in " ".join(submission.notes)
        assert len(submission.notebooks) == submission.status.has_score
        return submission

    return checked


def other_lab():
    return [
        text("title", "# Prevalence at a clinic"),
        small_lab()[1],
        given("data", "rows = list(range(100))"),
        answer("mean", "mean = sum(rows) / len(rows)"),
        hidden("test-mean", "assert mean == 49.5"),
        text("end", "That is all for this week."),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_encodings(lab, tmp_path, read, encoding):
    Paper(lab).save(tmp_path, encoding=encoding)
    assert sources(read("graded"))["recall"] == ANSWERS["recall"]


@pytest.mark.parametrize(
    "name", ["small (1).ipynb", "SMALL.IPYNB", "small.ipynb.txt", "small.json", "a/b/small.ipynb"]
)
@pytest.mark.parametrize("beside_blank", [False, True])
def test_another_name(lab, tmp_path, read, name, beside_blank):
    Paper(lab).save(tmp_path, name)
    if beside_blank:
        Paper(lab, {}).save(tmp_path)
    submission = read("repaired", f"Graded {name}")
    assert len(passed(submission)) == 2
    assert submission.files == {}


def test_two_worked_copies(lab, tmp_path, read):
    Paper(lab).save(tmp_path)
    Paper(lab).save(tmp_path, "copy.ipynb")
    read("graded")
    Paper(lab, {"recall": "recall = 0"}).save(tmp_path)
    assert len(passed(read("review", "Graded copy.ipynb"))) == 2


def test_a_checkpoint_counts_only_for_want_of_other_work(lab, tmp_path, read):
    Paper(lab, {"recall": "recall = 0"}).save(tmp_path)
    Paper(lab).save(tmp_path, CHECKPOINT)
    assert passed(read("graded")) == set()
    (tmp_path / "small.ipynb").write_text('{"cells": [')
    assert len(passed(read("review", "backup"))) == 2


def test_a_scratch_notebook_is_no_copy(lab, tmp_path, read):
    Paper(lab).save(tmp_path)
    write_notebook(tmp_path / "Untitled.ipynb", [given("x", "print(1)")])
    (tmp_path / "Untitled1.ipynb").write_text("")
    read("graded")


@pytest.mark.parametrize("name", ["small.ipynb", "other.ipynb"])
@pytest.mark.parametrize("stripped", [False, True])
def test_another_labs_notebook_gets_no_score(tmp_path, read, name, stripped):
    paper = Paper(load_lab(tmp_path / "course", other_lab()), {"mean": "mean = 49.5"})
    if stripped:
        paper.strip(ids=True)
    paper.save(tmp_path / "s01", name)
    read("unreadable", "not a notebook of small", tmp_path / "s01")


def test_answers_in_a_fresh_notebook_are_graded_and_doubted(lab, tmp_path, read):
    paper = Paper(lab)
    paper.cells[:] = [paper["recall"], paper["rates"]]
    paper.strip(ids=True)
    paper.save(tmp_path)
    assert len(passed(read("review", "little of the lab"))) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b'{"cells": [{"cell_type": "code", "sour', "cut short"),
        (b"recall = 1", "not JSON"),
        (b"[]", "no list of cells"),
        (b'{"cells": {"a": 1}}', "no list of cells"),
        (b'{"cells": []}', "without cells"),
        (b'{"cells": "\xe9"}', "not text"),
        (b"[" * 200_000, "nested too deeply"),
        (b"[" + b"[]," * 2_100_000, "lists and objects"),
        (b'{"cells": [' + b"{}," * 2000 + b"{}]}", "limit of 2000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_a_notebook(tmp_path, read, content, cause):
    (tmp_path / "small.ipynb").write_bytes(content)
    read("unreadable", cause)


def test_a_blank_copy_does_not_turn_lost_work_into_a_zero(lab, tmp_path, read):
    Paper(lab, {}).save(tmp_path)
    (tmp_path / "small (1).ipynb").write_text('{"cells": [')
    read("unreadable", "small (1).ipynb is JSON that is cut short")


def test_missing_or_without_a_notebook(tmp_path, read):
    read("missing", folder=tmp_path / "nowhere")
    (tmp_path / "timestamp.txt").write_text("2027-01-15 12:00:00 UTC")
    read("missing")
    (tmp_path / "small.html").write_text("<html>")
    read("unreadable", "only small.html")


def test_files_are_the_students_other_regular_files(lab, tmp_path, read):
    Paper(lab).save(tmp_path, "work/small.ipynb")
    for name in ["work/data/a.csv", "work/__pycache__/a.pyc", "work/.ipynb_checkpoints/a.py"]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("1")
    (tmp_path / "submission_secret.txt").write_text("abc")
    assert read("repaired").files == {"data/a.csv": b"1"}


def test_links_and_pipes_are_never_opened(lab, tmp_path, read):
    elsewhere, folder = tmp_path / "elsewhere", tmp_path / "s01"
    Paper(lab).save(elsewhere)
    (tmp_path / "linked").symlink_to(elsewhere)
    read("unreadable", "is a link", tmp_path / "linked")
    folder.mkdir()
    (folder / "small.ipynb").symlink_to(elsewhere / "small.ipynb")
    (folder / "more").symlink_to(elsewhere)
    os.mkfifo(folder / "timestamp.txt")
    read("unreadable", "small.ipynb is a link", folder)
    before = load(folder, Limits()).fingerprint
    (elsewhere / "small.ipynb").write_text("changed")
    assert load(folder, Limits()).fingerprint == before
    Paper(lab).save(folder, "real.ipynb")
    assert read("review", "timestamp.txt is not a regular file", folder).files == {}


@pytest.mark.parametrize(
    ("limit", "note"),
    [
        ({"file_mb": 1}, "1 MB for a file"),
        ({"disk_mb": 1}, "1 MB for a submission"),
        ({"files": 2}, "limit of 2 files"),
        ({"nesting": 1}, "folders deep"),
    ],
)
def test_past_a_limit_the_notebook_is_still_graded(lab, tmp_path, read, limit, note):
    Paper(lab).save(tmp_path)
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/c").touch()
    (tmp_path / "big").write_bytes(b"x" * (2**20 + 1))
    submission = read("review", note, **limit)
    assert len(passed(submission)) == 2
    assert len(submission.files) == 1


def test_timestamp(lab, tmp_path, read):
    Paper(lab).save(tmp_path)
    (tmp_path / "timestamp.txt").write_text("2027-01-15 23:59:00 -0800\r\n", encoding="utf-16")
    assert read("graded").timestamp == datetime(2027, 1, 16, 7, 59)
    (tmp_path / "timestamp.txt").write_text("yesterday")
    assert read("review", "Lateness is unknown").timestamp is None


def test_the_fingerprint_goes_by_content(lab, tmp_path):
    def stamp(folder):
        return load(tmp_path / folder, Limits()).fingerprint

    for folder in "ab":
        Paper(lab).save(tmp_path / folder)
    assert stamp("a") == stamp("b")
    seen = {stamp("a")}
    for name in ("timestamp.txt", "data.csv", "small.ipynb"):
        (tmp_path / "a" / name).write_text("1")
        seen.add(stamp("a"))
    assert len(seen) == 4


def test_a_lab_of_several_notebooks(tmp_path):
    write_notebook(tmp_path / "source/small/two.ipynb", other_lab())
    lab, folder = load_lab(tmp_path), tmp_path / "s01"
    Paper(lab).save(folder, "two.ipynb")
    submission = intake.read(lab, "s01", folder, Limits())
    assert submission.status == "review"
    assert "two.ipynb was handed in, so it counts as blank" in submission.notes[0]
    assert all(cell.is_untouched for cell in submission.notebooks[1].cells)
    Paper(lab, {"mean": "mean = 1"}, notebook=1).save(folder, "small.ipynb")
    submission = intake.read(lab, "s01", folder, Limits())
    assert submission.status == "repaired"
    assert sources(submission)["recall"] == ANSWERS["recall"]
    assert sources(submission, 1)["mean"] == "mean = 1"
