"""The view of one answer to one question, and the choice of which answer comes next."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile, takewhile

from skewgrade.core.course import Course
from skewgrade.core.files import digest
from skewgrade.core.model import Json, Lab, Place, Role
from skewgrade.gradebook import aliases, bulk, marking_queue, rubrics
from skewgrade.gradebook.connection import Sql
from skewgrade.gradebook.marked_answers import BLANK
from skewgrade.gradebook.marking_queue import Group
from skewgrade.gradebook.rows import COMMENT
from skewgrade.lab import exercises
from skewgrade.pages import cells
from skewgrade.pages.marking.actions import state
from skewgrade.pages.safe import preformatted


def choose(
    groups: Sequence[Group],
    view: Json,
    is_free: Callable[[Group], bool],
    is_open: Callable[[Group], bool],
) -> Group | None:
    """The group that a view asks for, among those that no other marker has.

    From its `group`, the `move` is to stay, to go one `back` or `forward`, or to the next `open`.
    """
    at = next((i for i, group in enumerate(groups) if group.key == view.get("group")), None)
    move = view.get("move", "open")
    if move == "stay" and at is not None:
        return groups[at]
    start = 0 if at is None else at + 1
    onward = [*groups[start:], *groups[:start]]
    if move == "back":
        onward = [*reversed(groups[:at]), *reversed(groups[at:] if at is not None else [])]
    wanted = (g for g in onward if is_free(g) and (move in ("back", "forward") or is_open(g)))
    return next(wanted, None)


def values(
    sql: Sql,
    course: Course,
    lab: Lab,
    place: Place,
    group: Group | None,
    marks: Mapping[str, float | None],
) -> dict[str, Json]:
    """What `marking_question.html.j2` shows. `marks` are the question's, by student."""
    cell, items = lab.cells[place], rubrics.read(sql, lab.name)
    shown = {
        "place": json.dumps(place),
        "points": cell.points,
        "question": cells.as_lesson(exercises.question(lab.master(place[0]), cell), lab, place[0]),
        "model": cells.as_model(lab, place),
        "scheme": cells.as_prose(cell.mark_scheme),
        "rubric": [
            (number, item, cells.as_prose(item.text), digest(item))
            for number, item in items.items()
            if item.place == place and not item.is_removed
        ],
        "comments": bulk.comments_on(sql, lab.name, place),
        "means": marking_queue.means(sql, lab.name, place, marks),
        "group": group,
    }
    return shown | (_answer(sql, course, lab, place, group, marks) if group else {})


def _answer(
    sql: Sql,
    course: Course,
    lab: Lab,
    place: Place,
    group: Group,
    marks: Mapping[str, float | None],
) -> dict[str, Json]:
    """Of equal answers, those that are unmarked come first, and those marked otherwise stay so."""
    everyone = bulk.read(sql, lab.name, group.students)
    given = {
        student: (
            rows.ticks_for(place, group.digest, marks.get(student)),
            rows.by_hand.get((place, COMMENT)),
        )
        for student, rows in everyone.items()
    }
    first = min(given, key=lambda student: (given[student][0] is not None, student))
    ticks, comment = given[first]
    if group.is_prose:
        answer = [{"contents": cells.contents(cells.as_prose(group.text))}]
    else:
        path = course.folder("autograded", lab.name, aliases.shown(first)) / f"{place[0]}.ipynb"
        is_anywhere = lab.cells[place].role is Role.TASK or group.digest == BLANK
        answer = _in_notebook(list(cells.read(path)), None if is_anywhere else place[1])
        answer = answer or [{"contents": cells.contents(preformatted(group.text), is_code=True)}]
    return {
        "answer": answer,
        "students": sorted(student for student in given if given[student] == given[first]),
        "others": sum(each != given[first] for each in given.values()),
        "ticks": ticks,
        "comment": comment or "",
        "seen": state(ticks, comment),
    }


def _in_notebook(notebook: list[Json], grade_id: str | None) -> list[Json]:
    """An answer's cell and the student's own below it or, for no cell, all that they wrote."""
    if grade_id is None:
        return [cell for cell in notebook if cell["is_own"] or cell["is_answer"]]
    rest = list(dropwhile(lambda cell: cell["grade_id"] != grade_id, notebook))
    return [*rest[:1], *takewhile(lambda cell: cell["is_own"], rest[1:])]
