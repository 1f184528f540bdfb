"""What formgrader's server does beyond nbgrader's: it counts late penalties, and backs marks up."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable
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
"""These methods call one another, and only the outermost one's answer is shown."""


def install() -> None:
    """Does nothing in a program that has not loaded these parts of nbgrader."""
    if api := sys.modules.get("nbgrader.apps.api"):
        for name in _WITH_SCORES:
            _follow(api.NbGraderAPI, name, _take_off_penalties)
    if handlers := sys.modules.get("nbgrader.server_extensions.formgrader.apihandlers"):
        for handler in (handlers.GradeHandler, handlers.CommentHandler):
            _follow(handler, "put", _back_up)


def _follow(owner: type, name: str, then: Callable[[Course, Any, str | None], None]) -> None:
    """After the method, call `then` with the course, its answer and any lab that it was given."""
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
        lab = inspect.signature(method).bind(self, *args, **kwargs).arguments.get("assignment_id")
        try:
            then(Course(self.coursedir, self.config), answer, lab)
        except SkewgradeError as error:
            self.log.warning("%s", error)
        return answer

    vars(followed)["followed"] = True
    setattr(owner, name, followed)


def _take_off_penalties(course: Course, answer: Any, asked: str | None) -> None:
    """Make each score the one that is exported, and put its penalty beside it."""
    from skewgrade.gradebook import aliases, open_book
    from skewgrade.lab import master

    rows = answer if isinstance(answer, list) else [answer] if answer else []
    if not rows or not Penalties(course.config).can_cost:
        return
    students = {aliases.shown(row.get("student") or row["id"]) for row in rows}
    penalties: Counter[str] = Counter()
    with open_book(course) as book:
        for lab in course.labs():
            if asked in (None, lab) and book.due(lab):
                penalties.update(book.late_penalties(master.load(course, lab), students))
    for row in rows:
        if penalty := penalties[row["id"]]:
            row.update(score=row["score"] - penalty, late_penalty=penalty)


def _back_up(course: Course, *_: object) -> None:
    from skewgrade.gradebook import open_book

    with open_book(course):
        pass  # Closing it makes the backup.
