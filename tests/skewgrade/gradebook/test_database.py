import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from gradebooks import course_and_lab, dump, graded, nbgraders, results, save
from notebooks import run, small_lab
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Student
from skewgrade.gradebook import database, open_book, read_book


def execute(course, *statements):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as sql, sql:
        for statement in statements:
            sql.execute(statement)


def test_a_new_gradebook_is_private_and_needs_no_alembic_on_path(tmp_path, monkeypatch):
    course, lab = course_and_lab(tmp_path)
    monkeypatch.setenv("PATH", "")
    save(course, lab, graded(lab, "s01"))
    assert (tmp_path / "gradebook.db").stat().st_mode & 0o777 == 0o600
    with nbgraders(course) as book:
        assert book.find_submission("small", "s01").score == 5


def test_nbgrader_finds_nothing_to_upgrade(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    before = dump(course)
    run(tmp_path, "nbgrader", "db", "upgrade", activated=True)
    assert dump(course) == before


def test_reading_makes_no_gradebook(tmp_path):
    course, lab = course_and_lab(tmp_path)
    with read_book(course) as book:
        assert (book.results(lab), book.students(), book.stamps("small")) == ([], [], {})
    assert not (tmp_path / "gradebook.db").exists()


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("ALTER TABLE student DROP COLUMN lms_user_id", "nbgrader db upgrade"),
        ("UPDATE skewgrade_format SET version = version + 1", "newer skewgrade"),
        ("ALTER TABLE student RENAME TO other", "no gradebook"),
    ],
)
def test_another_format_is_refused_untouched(tmp_path, statement, advice):
    course, lab = course_and_lab(tmp_path)
    save(course, lab)
    execute(course, statement)
    before = dump(course)
    with pytest.raises(SkewgradeError, match=advice):
        results(course, lab)
    assert dump(course) == before


def test_a_damaged_gradebook_names_the_backups(tmp_path):
    course, lab = course_and_lab(tmp_path)
    (tmp_path / "gradebook.db").write_bytes(b"not a database" * 100)
    with pytest.raises(SkewgradeError, match=r"gradebook\.db is damaged.*backups"):
        results(course, lab)


def test_another_kind_of_database_is_refused(tmp_path):
    course, lab = course_and_lab(tmp_path, config="c.CourseDirectory.db_url = 'postgresql:///x'")
    with pytest.raises(SkewgradeError, match="names no SQLite file"):
        results(course, lab)


def test_a_writer_waits_for_another_and_keeps_its_mark(tmp_path, monkeypatch):
    course, lab = course_and_lab(tmp_path)
    save(course, lab, graded(lab, "s01"))
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as other:
        other.execute("UPDATE grade SET manual_score = 1 WHERE auto_score IS NULL")
        with monkeypatch.context() as patch, pytest.raises(SkewgradeError, match="locked"):
            patch.setattr(database, "BUSY_SECONDS", 0.01)
            save(course, lab, graded(lab, "s01"))
        again = graded(lab, "s01", scores={"test-recall": 0})
        saving = threading.Thread(target=save, args=(course, lab, again))
        saving.start()
        saving.join(0.2)
        other.commit()
    saving.join()
    assert results(course, lab)["s01"].score == 0 + 3 + 1


def test_a_run_killed_in_a_transaction_and_repeated_equals_an_unbroken_one(tmp_path):
    script = """if True:
        import os, pathlib, sys
        sys.modules["rfc3987_syntax"] = None
        from gradebooks import *
        from skewgrade.gradebook.saving import Saver
        course, lab = course_and_lab(pathlib.Path(sys.argv[1]))
        save(course, lab, graded(lab, "s00"))
        real = Saver.save
        Saver.save = lambda self, g, r: os._exit(9) if g.student == "s03" else real(self, g, r)
        save(course, lab, *(graded(lab, f"s0{n}") for n in range(1, 5)))
    """
    command = [sys.executable, "-c", script, tmp_path / "killed"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
    killed, lab = course_and_lab(tmp_path / "killed")
    with open_book(killed) as book:
        assert list(book.stamps("small")) == ["s00"]
    save(killed, lab, *(graded(lab, f"s0{n}") for n in (4, 3, 2, 1)))
    unbroken, _ = course_and_lab(tmp_path / "unbroken")
    save(unbroken, lab, *(graded(lab, f"s0{n}") for n in range(5)))
    assert dump(killed) == dump(unbroken)


def test_saving_one_student_takes_as_many_steps_in_a_large_class(tmp_path):
    course, lab = course_and_lab(tmp_path)

    def steps(book, student):
        counted = []
        with book.database.reading() as sql:
            sql.set_progress_handler(lambda: counted.append(1), 10)
        book.save(lab, [graded(lab, student)])
        book.results(lab, [student])
        sql.set_progress_handler(None, 0)
        return len(counted)

    with open_book(course) as book:
        book.save(lab, [graded(lab, "first")])
        small = steps(book, "second")
        book.save(lab, [graded(lab, f"s{n}") for n in range(300)])
        assert steps(book, "last") < 1.2 * small


def test_an_empty_field_keeps_what_the_class_list_had(tmp_path):
    course, _ = course_and_lab(tmp_path)
    with open_book(course) as book:
        book.add_students([Student("007", "Zoë", "One", "s@example.org", "12")])
        book.add_students([Student("007", last_name="Two")])
        assert book.students() == [Student("007", "Zoë", "Two", "s@example.org", "12")]


def test_sqlite_refuses_a_reader_any_change(tmp_path):
    course, lab = course_and_lab(tmp_path)
    save(course, lab)
    with read_book(course) as book, pytest.raises(SkewgradeError, match="readonly"):
        book.add_students([Student("s01")])


def test_a_written_answer_may_be_a_raw_cell(tmp_path):
    cells = small_lab()
    cells[-1].cell_type = "raw"
    course, lab = course_and_lab(tmp_path, cells)
    save(course, lab, graded(lab, "s01"))
    execute(course, "UPDATE grade_cells SET cell_type = 'raw'")  # As 0.1.0 stored it.
    save(course, lab, graded(lab, "s01"))
    with nbgraders(course) as book:
        assert book.find_grade_cell("why", "small", "small").cell_type == "markdown"
