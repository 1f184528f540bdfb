"""Marks to record without running anything, and nbgrader's own view of them."""

import shutil
import sqlite3
from contextlib import chdir, closing
from dataclasses import replace

from nbgrader.api import Gradebook
from typer.testing import CliRunner

from notebooks import make_course
from skewgrade.cli import app
from skewgrade.core.course import Course
from skewgrade.core.files import digest
from skewgrade.core.model import Graded, GradedWork, Mark, Role, Status, Work, WorkCell
from skewgrade.gradebook import open_book
from skewgrade.gradebook.stamps import Stamps
from skewgrade.lab import master


def course_and_lab(root, cells=None, config=""):
    """Write the lab `small`, or write it again with other cells."""
    course = Course.open(make_course(root, cells, config=config, plain=True))
    return course, master.load(course, "small")


def graded(lab, student, status="graded", at=None, notes=(), scores=None, below=None, **answers):
    """Full marks on every test unless `scores` says otherwise. An answer of None is untouched."""
    works = []
    for notebook in lab.notebooks if Status(status).has_score else ():
        cells, marks = [], {}
        for cell in notebook.cells:
            source = answers.get(cell.grade_id, "An answer.") if cell.is_students else None
            cells.append(WorkCell(cell.id, cell.cell_type, source or cell.source, cell))
            if cell.grade_id in (below or {}):
                cells.append(WorkCell(f"{cell.id}-own", *below[cell.grade_id], None))
            if cell.role is Role.TEST:
                score = (scores or {}).get(cell.grade_id, cell.points)
                marks[cell.grade_id] = score if isinstance(score, Mark) else Mark(score)
            elif cell.is_graded:
                marks[cell.grade_id] = Mark(0 if cell.is_students and source is None else None)
        works.append(GradedWork(Work(notebook, tuple(cells)), {}, marks))
    stamp = digest(lab.digest, status, at, scores, below, answers)
    return Graded(student, Status(status), tuple(notes), tuple(works), at, stamp)


def handed_in(course, lab, work):
    """Put a stand-in for the work in submitted/, and stamp the marks as grading would."""
    folder = course.folder("submitted", lab.name, work.student)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "work.txt").write_text(work.stamp)
    stamps = Stamps(course, lab)
    return replace(work, stamp=stamps.of(stamps.hand_in(work.student), "simulated"))


def save(course, lab, *batch):
    with open_book(course) as book:
        book.sync(lab)
        book.save(lab, [handed_in(course, lab, work) for work in batch])


def start_afresh(course):
    (course.root / "gradebook.db").unlink(missing_ok=True)
    for folder in (".skewgrade", "submitted"):
        shutil.rmtree(course.root / folder, ignore_errors=True)


def results(course, lab):
    with open_book(course) as book:
        return {result.student.id: result for result in book.results(lab)}


def scores(result):
    return {mark.grade_id: mark.score for mark in result.marks}


def nbgraders(course):
    return Gradebook(course.directory.db_url)


def by_hand(course, student, cell, comment=None, **columns):
    """Do as formgrader does."""
    with nbgraders(course) as book:
        for column, value in columns.items():
            grade = book.find_grade(cell, "small", "small", student)
            setattr(grade, column, value)
            grade.needs_manual_grade = False
        if comment is not None:
            book.find_comment(cell, "small", "small", student).manual_comment = comment
        book.db.commit()


def dump(course):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as sql:
        return sorted(sql.iterdump())


def command(course, *args, ok=True):
    """Run `skewgrade` in this process. A SkewgradeError is raised, not printed."""
    with chdir(course.root):
        done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert (done.exit_code == 0) == ok, done.output
    return done
