"""Adding to the rows that nbgrader's API gives formgrader what only our tables and the lab know."""

from collections import Counter

from skewgrade.core.course import Course
from skewgrade.core.model import Json
from skewgrade.deadlines import Penalties
from skewgrade.gradebook import aliases, bulk, read_book
from skewgrade.lab import master
from skewgrade.pages import cells


def take_off_penalties(course: Course, rows: list[Json], asked: str | None) -> None:
    """Make each score the one that is exported, and put its penalty beside it."""
    if not Penalties(course.config).can_cost:
        return
    students = {aliases.shown(row.get("student") or row["id"]) for row in rows}
    penalties: Counter[str] = Counter()
    with read_book(course) as book:
        for lab in course.labs():
            if asked in (None, lab) and book.due(lab):
                penalties.update(book.late_penalties(master.load(course, lab), students))
    for row in rows:
        if penalty := penalties[row["id"]]:
            row.update(score=row["score"] - penalty, late_penalty=penalty)


def name_unreadable(course: Course, rows: list[Json], lab: str) -> None:
    """Give the cause, and any mark by hand, for work that nbgrader takes to be not graded yet."""
    waiting = {row["student"]: row for row in rows if row.get("autograded") is False}
    if not waiting:
        return
    with read_book(course) as book:
        with book.database.reading() as sql:
            found = bulk.read(sql, lab, waiting).items()
        unread = [s for s, each in found if each.saved and not each.saved.status.has_score]
        results = book.results(master.load(course, lab), unread) if unread else []
    for result in (each for each in results if each.is_current):
        label = result.status if result.score is None else f"marked by hand: {result.score:g}"
        waiting[result.student.id].update(label=label, cause=" ".join([*result.notes, result.held]))


def add_schemes(course: Course, rows: list[Json], name: str) -> None:
    """Give each of a student's notebooks its model answers and mark schemes, as safe HTML."""
    lab = master.load(course, name)
    for row in rows:
        row["schemes"] = {
            grade_id: [cells.as_prose(cell.mark_scheme), cells.as_model(lab, (notebook, grade_id))]
            for (notebook, grade_id), cell in lab.questions.items()
            if notebook == row["name"]
        }
