"""A person's mark is never lost, even with the gradebook."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

import classroom
from gradebooks import by_hand, command, course_and_lab, graded, nbgraders, results, save
from notebooks import BIN
from skewgrade.core.errors import SkewgradeError


def made_anew_by_nbgrader(course, path):
    path.unlink()
    nbgraders(course).close()


def rows_deleted(course, path):
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("DELETE FROM grade")


@pytest.mark.parametrize(
    "lose",
    [
        lambda course, path: path.write_bytes(b""),
        lambda course, path: path.unlink(),
        made_anew_by_nbgrader,
        rows_deleted,
    ],
)
def test_a_lost_gradebook_is_noticed_and_a_backup_has_every_mark(tmp_path, monkeypatch, lose):
    monkeypatch.setenv("PATH", f"{BIN}:/usr/bin")
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    by_hand(course, "s01", "why", manual_score=1.5)
    command(course, "marks", "export", "small")
    lose(course, tmp_path / "gradebook.db")
    for step in ("export", "grade", "report"):
        with pytest.raises(SkewgradeError, match="gone or empty") as refusal:
            command(course, step, "small")
    shutil.copy(re.search(r"copy (\S+) in", str(refusal.value))[1], tmp_path / "gradebook.db")
    assert results(course, lab)["s01"].score == 6.5


def test_an_empty_file_does_not_pass_for_a_new_gradebook(tmp_path):
    course_and_lab(tmp_path)
    classroom.hand_in(tmp_path, "s01", classroom.release(tmp_path))
    classroom.grade(tmp_path)
    (tmp_path / "gradebook.db").write_bytes(b"")
    with pytest.raises(SkewgradeError, match="is an empty file"):
        classroom.grade(tmp_path)
    (tmp_path / "gradebook.db").unlink()
    assert classroom.grade(tmp_path).graded == 1


def test_only_a_change_makes_a_backup_and_few_are_kept_of_one_hour(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    earlier = course.state / "backups/gradebook-20200101-100000-000000-marks-0.db"
    earlier.parent.mkdir()
    earlier.touch()
    counts = []
    for mark in (1, 1, 2, 0, 1, 2, 0, 1):
        by_hand(course, "s01", "why", manual_score=mark)
        results(course, lab)
        counts.append(len(list(earlier.parent.iterdir())))
    assert counts[:4] == [2, 2, 3, 4]
    assert counts[-1] <= 7 and earlier.exists()
