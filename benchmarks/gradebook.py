"""Why gradebook/bulk.py is plain SQL: the same reading and writing through nbgrader's own API."""

import sys
import time
from pathlib import Path

from timing import require, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import gradebooks
from skewgrade.gradebook import bulk, open_book


def plain_sql(folder: Path, size: int) -> None:
    def timed(work: str, do):
        started = time.perf_counter()
        done = do()
        row(f"{len(students)} students: {work}", time.perf_counter() - started)
        return done

    def their_reading():
        return {
            each.student_id: {grade.name: grade.auto_score for grade in each.notebooks[0].grades}
            for each in theirs.assignment_submissions("small")
        }

    def their_saving():
        for student in students:
            theirs.update_or_create_student(student)
            theirs.update_or_create_submission("small", student)
            for name, score in read[student].items():
                theirs.find_grade(name, "small", "small", student).auto_score = score
            theirs.db.commit()

    course, lab = gradebooks.course_and_lab(folder)
    students = [f"s{number:04}" for number in range(10 * size)]
    batch = [gradebooks.graded(lab, student) for student in students]
    with open_book(course) as book:
        timed("saving marks, plain SQL", lambda: book.save(lab, batch))
        with book.database.reading() as sql:
            ours = timed("reading them, plain SQL", lambda: bulk.read(sql, "small"))
    with gradebooks.nbgraders(course) as theirs:
        read = timed("reading them, nbgrader's API", their_reading)
        timed("saving them again, nbgrader's API", their_saving)
    scores = {s: {name: x for (_, name), x in each.automatic.items()} for s, each in ours.items()}
    require(scores == read, "the two read different marks")
