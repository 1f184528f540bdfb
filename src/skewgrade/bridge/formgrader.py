"""What formgrader's server does beyond nbgrader's: it counts late penalties, and backs marks up."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import Any

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.deadlines import Penalties

_WITH_SCORES = (
    *("get_submission", "get_submissions", "get_notebook_submissions", "get_student"),
    *("get_students", "get_student_submissions", "get_student_notebook_submissions"),
)
_is_nested = ContextVar("is_nested", default=False)
"""Whether one wrapped method is calling another. Only the outermost one's answer is shown."""


def install() -> None:
    """Wrap the methods of formgrader that this program has loaded."""
    if api := sys.modules.get("nbgrader.apps.api"):
        for name in _WITH_SCORES:
            _follow(api.NbGraderAPI, name, _take_off_penalties)
    if handlers := sys.modules.get("nbgrader.server_extensions.formgrader.apihandlers"):
        for handler in (handlers.GradeHandler, handlers.CommentHandler):
            _follow(handler, "put", _after_saving)


def _follow(owner: type, name: str, then: Callable[[Course, Any, Mapping[str, Any]], None]) -> None:
    """After the method, call `then` with the course, its answer and its arguments."""
    method = getattr(owner, name)
    if hasattr(method, "followed"):  # Formgrader reads its settings anew for each request.
        return

    @wraps(method)
    def followed(self: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_nested.get():
            return method(self, *args, **kwargs)
        outer = _is_nested.set(True)
        try:
            answer = method(self, *args, **kwargs)
        finally:
            _is_nested.reset(outer)
        arguments = inspect.signature(method).bind(self, *args, **kwargs).arguments
        try:
            api = getattr(self, "api", self)  # A handler's own settings are the server's.
            then(Course(api.coursedir, api.config), answer, arguments)
        except SkewgradeError as error:
            self.log.warning("%s", error)
        return answer

    vars(followed)["followed"] = True
    setattr(owner, name, followed)


def _take_off_penalties(course: Course, answer: Any, arguments: Mapping[str, Any]) -> None:
    """Make each score the one that is exported, and put its penalty beside it."""
    from skewgrade.gradebook import aliases, read_book
    from skewgrade.lab import master

    rows = answer if isinstance(answer, list) else [answer] if answer else []
    if not rows or not Penalties(course.config).can_cost:
        return
    students = {aliases.shown(row.get("student") or row["id"]) for row in rows}
    penalties: Counter[str] = Counter()
    with read_book(course) as book:
        for lab in course.labs():
            if arguments.get("assignment_id") in (None, lab) and book.due(lab):
                penalties.update(book.late_penalties(master.load(course, lab), students))
    for row in rows:
        if penalty := penalties[row["id"]]:
            row.update(score=row["score"] - penalty, late_penalty=penalty)


def _after_saving(course: Course, _: object, arguments: Mapping[str, Any]) -> None:
    """Let the student's late penalty follow a new mark. Closing the gradebook backs it up."""
    from nbgrader.api import Grade

    from skewgrade.gradebook import open_book
    from skewgrade.lab import master

    with open_book(course) as book:
        session = arguments["self"].gradebook.db
        if book.penalties.can_cost and (grade := session.get(Grade, arguments["grade_id"])):
            book.store_penalties(master.load(course, grade.assignment.name), grade.student.id)
