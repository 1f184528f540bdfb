import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count

import psutil
import pytest
from bs4 import BeautifulSoup

from classroom import RIGHT, by_student, filled, grade, hand_in, release
from notebooks import given, make_course, skewgrade, small_lab, write_notebook
from skewgrade.core.course import Course
from skewgrade.core.errors import MachineFault, SkewgradeError
from skewgrade.deadlines import Extension
from skewgrade.gradebook import open_book, read_book
from skewgrade.lab import master, outbound, release_folder
from skewgrade.pages import report
from skewgrade.workflows.give_hints import Hints
from skewlab.on_hub.merge import merge

WRONG = {"recall": "recall = TP / (TP + FP)", "why": "Because it does."}


class Classroom:
    def __init__(self, base):
        config = f"c.Exchange.root = {str(base / 'exchange')!r}\nc.Course.tries = 2"
        self.root, self._base = make_course(base / "course", config=config), base
        (base / "exchange/skewlab/outbound").mkdir(parents=True)
        self.release()
        self.hints, self._numbers = Hints(self.root), count()

    def release(self):
        course = Course.open(self.root)
        release_folder.write(course, lab := master.load(course, "small"))
        outbound.publish(course, lab, course.exchange / "outbound/small")

    def submit(self, work, student="s01", **files):
        notebook = filled(release(self.root), work) if "cells" not in work else work
        folder = hand_in(self._base / str(next(self._numbers)), student, notebook)
        for name, text in files.items():
            (folder / name).write_text(text)
        return self.hints.give("small", student, folder, os.geteuid())

    def change(self, path, old, new):
        (self.root / path).write_text((self.root / path).read_text().replace(old, new))


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    yield room
    room.hints.close()


def test_a_try_gives_hints_and_no_answer_and_grade_reuses_its_run(room):
    reply = room.submit(WRONG | {"rates": "rates = {'fpr': 1, 'fnr': 2, 'none': 3}"})
    assert reply.message == "You have 1 try left."
    assert "This is precision." in reply.page and "This is precision." in reply.lines[0]
    for secret in ("0.62", "0.0126", "0.38", "majority class", "base rate", "Because it"):
        assert secret not in reply.page.partition("<main>")[2] + " ".join(reply.lines)
    assert len(reply.lines) == 2
    with read_book(Course.open(room.root)) as book:
        assert book.students() == []
    room.submit(RIGHT)
    hand_in(room.root, "s01", filled(release(room.root)))
    summary = grade(room.root)
    assert (summary.executed, by_student(summary)["s01"].score) == (0, 5)


def test_the_report_has_the_latest_tries_beside_the_marks(room):
    for student in ("s01", "s02", "staff"):
        room.submit(WRONG, student)
    room.submit(RIGHT, "s02")
    for student in ("s01", "s02", "s03", "s04"):
        hand_in(room.root, student, filled(release(room.root), WRONG))
    grade(room.root)
    course = Course.open(room.root)
    page = BeautifulSoup(
        report.write(course, master.load(course, "small")).read_text(), "html.parser"
    )
    assert "2 of 4 students" in page.find(id="stuck").text
    assert "1 (50%)" in page.find(id="stuck").text and "4 (100%)" in page.find(id="mistakes").text


def test_only_new_code_costs_a_try_and_the_count_is_kept(room):
    assert "No answer is filled in. This cost no try" in room.submit({}).message
    assert "cost no try" in room.submit({"cells": "damaged"}).message
    first = room.submit(WRONG)
    rerun = filled(release(room.root), WRONG | {"why": "Other words."})
    rerun["cells"][3]["execution_count"] = 7
    again = room.submit(rerun)
    assert "cost no try. You have 1 try left." in again.message and again.lines == first.lines
    room.hints.close()
    room.hints = Hints(room.root)
    assert room.submit(RIGHT).message == "You have no tries left."
    beyond = room.submit({"recall": "recall = 0.1"})
    assert (beyond.page, beyond.lines) == ("", []) and "no tries left" in beyond.message
    assert room.submit({"recall": "recall = 0.1"}, "s02").page


def test_code_that_acts_otherwise_each_time_gets_no_try_for_nothing(room):
    work = {"recall": "import os; raise ValueError(os.urandom(8).hex())"}
    first = room.submit(work)
    moved = filled(release(room.root), work)
    moved["cells"][1]["source"] += "\n# A given cell, changed."
    for path in (room.root / ".skewgrade/runs").rglob("*.json"):
        path.unlink()
    assert room.submit(moved).lines == first.lines


def test_a_mended_test_shows_at_once_and_for_nothing(room):
    room.submit(WRONG)
    room.change("source/small/small.ipynb", "This is precision.", "You have computed precision.")
    reply = room.submit(WRONG)
    assert "You have computed precision." in reply.page and "1 try left" in reply.message


def test_updating_to_a_correction_gets_its_hints_for_nothing(room):
    old = filled(release(room.root), {"recall": "recall = 31 / 50"})
    assert "Passes" in room.submit(old).lines[0]
    lab = small_lab()
    write_notebook(
        room.root / "source/small/small.ipynb", [*lab[:2], given("more", "TP = 35"), *lab[2:]]
    )
    room.release()
    assert "Passes" in room.submit(old).lines[0]
    reply = room.submit(merge(old, release(room.root)))
    assert "Not yet" in reply.lines[0] and "cost no try. You have 1 try left" in reply.message


def test_a_withdrawn_exercise_makes_no_old_work_new(room):
    old = filled(release(room.root))
    room.submit(old)
    write_notebook(room.root / "source/small/small.ipynb", small_lab()[:5])
    room.release()
    for work in (old, merge(old, release(room.root))):
        assert "1 try left" in room.submit(work).message


def test_a_moved_cell_is_a_new_try(room):
    def work(**where):
        return filled(release(room.root), {"recall": "recall = mine"}, **where)

    assert "Not yet" in room.submit(work(before={"setup": "mine = TP / (TP + FN)"})).lines[0]
    reply = room.submit(work(after={"setup": "mine = TP / (TP + FN)"}))
    assert "Passes" in reply.lines[0] and reply.message == "You have no tries left."


def test_a_file_costs_a_try_only_if_the_code_may_use_it(room):
    work = {"recall": "recall = float(open('value.txt').read())"}
    room.submit(work, **{"value.txt": "0.5"})
    assert "cost no try" in room.submit(work, **{"value.txt": "0.5", "notes.txt": "x"}).message
    reply = room.submit(work, **{"value.txt": "0.62"})
    assert "Passes" in reply.lines[0] and reply.message == "You have no tries left."


@pytest.mark.parametrize(
    "draft", [("Compute `recall`", "Give a percentage"), ("### END SOLUTION", "")]
)
def test_a_draft_that_is_not_released_changes_no_hint(room, draft):
    work = filled(release(room.root))
    room.change("source/small/small.ipynb", "TP / (TP + FN)", "100 * TP / (TP + FN)")
    room.change("source/small/small.ipynb", *draft)
    assert "Passes" in room.submit(work).lines[0]


def test_the_page_says_which_of_two_copies_it_read(room):
    copy = json.dumps(filled(release(room.root)))
    assert "small-Copy1.ipynb" in room.submit(WRONG, **{"small-Copy1.ipynb": copy}).page


def test_a_name_in_pythons_own_message_is_not_taken_for_an_exercise(room):
    room.change("source/small/small.ipynb", "Compute `recall`", "### Exercise 1: `recall`")
    room.release()
    (line, _) = room.submit({"recall": "recall = recall + 1"}).lines
    assert "Line 1 of Exercise 1" in line and "name 'recall' is not defined" in line


def test_a_fault_of_the_machine_or_the_lab_costs_no_try(room):
    room.hints.close()
    others = set(psutil.Process().children())
    room.hints.prepare()
    (server,) = set(psutil.Process().children()) - others
    server.kill()
    with pytest.raises(MachineFault):
        room.submit(WRONG)
    room.hints.recover()
    work = filled(release(room.root), WRONG)
    room.change("source/small/small.ipynb", "check(recall, TP", "check(recall, TPP")
    with pytest.raises(SkewgradeError):
        room.submit(work)
    room.change("source/small/small.ipynb", "TPP", "TP")
    assert room.submit(work).message == "You have 1 try left."


def test_the_code_is_confined_whatever_the_course_says(room):
    room.change(
        "nbgrader_config.py", "c.Course.tries", "c.Course.unconfined = True\nc.Course.tries"
    )
    source = room.root / "source/small/small.ipynb"
    reply = room.submit({"recall": f"raise ValueError(open({str(source)!r}).read())"})
    assert "PermissionError" in reply.page


def test_past_their_own_due_date_a_student_gets_none(room):
    course = Course.open(room.root)
    with open_book(course) as book:
        yesterday = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=1)
        book.set_due(master.load(course, "small"), yesterday)
        book.extend("small", {"s02": Extension(timedelta(days=2))})
        book.accommodate({"s03": timedelta(days=2)})
    late = room.submit(WRONG)
    assert "due date has passed" in late.message and not late.page
    assert room.submit(WRONG, "s02").page and room.submit(WRONG, "s03").page


@pytest.mark.parametrize(
    "setting", ["", "c.Course.tries = 2\nc.Course.labs = {'small': {'tries': 0}}"]
)
def test_a_lab_has_no_tries_unless_they_are_set(room, setting):
    room.change("nbgrader_config.py", "c.Course.tries = 2", setting)
    assert not any(vars(room.submit(WRONG)).values())


def test_a_lab_that_is_not_out_has_none(room, tmp_path):
    shutil.rmtree(tmp_path / "exchange/skewlab/outbound/small")
    assert not any(vars(room.submit(WRONG)).values())


@pytest.mark.parametrize("value", ["-1", "'3'", "2.5", "True"])
def test_a_number_of_tries_that_is_none_is_named(tmp_path, value):
    course = Course.open(make_course(tmp_path, config=f"c.Course.tries = {value}"))
    with pytest.raises(SkewgradeError, match="`tries` in nbgrader_config"):
        master.load(course, "small")


def test_release_without_an_exchange_says_what_to_do(tmp_path):
    said = skewgrade(make_course(tmp_path), "release", "small", ok=False).stderr
    assert "skewgrade hub setup" in said and not (tmp_path / "release").exists()
