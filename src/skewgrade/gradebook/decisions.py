"""What a person decides on a whole submission: to accept it, excuse a part, or mark it as one."""

from collections.abc import Iterable

from skewgrade.core.errors import Refused
from skewgrade.core.model import NOT_ASKED, Result, Status
from skewgrade.gradebook import aliases, history
from skewgrade.gradebook.history import FLAG, WHOLE, Changes
from skewgrade.gradebook.rows import MARK
from skewgrade.gradebook.rubrics import Ticks


def accept(changes: Changes, student: str, seen: str | None = None) -> None:
    """Take work out of review. `seen` is its `version` when the person looked, if that is known."""
    alias = aliases.stored(changes.sql, student)
    now = history.version(changes.load([alias])[alias])
    if seen not in (None, now):
        raise Refused("This work was graded anew after you opened it. Look at it again.")
    changes.set((FLAG, alias, now), False)


def excuse(changes: Changes, results: Iterable[Result]) -> list[str]:
    """Give full marks for what a release lacked, where none are given yet. Says to whom."""
    excused = set()
    for result in results:
        for mark in result.unmarked:
            if result.is_current and mark.automatic == NOT_ASKED:
                alias = aliases.stored(changes.sql, result.student.id)
                slot = changes.slot(MARK, alias, (mark.notebook, mark.grade_id))
                changes.set(slot, Ticks(is_full=True, marker=changes.who))
                excused.add(result.student.id)
    return sorted(excused)


def mark_whole(changes: Changes, result: Result, work: str | None, points: float) -> None:
    """Mark work that cannot be graded. `work` is the digest of the files that the person saw."""
    student = result.student.id
    if not work or not (result.status is Status.UNREADABLE or result.whole_mark is not None):
        step = (
            "Mark its cells with `skewgrade mark`." if result.is_current and work else result.held
        )
        raise Refused(f"The work of {student!r} is {result.status}, not unreadable. {step}")
    if not 0 <= points <= result.max_score:
        raise Refused(f"The mark {points:g} is not between 0 and {result.max_score:g}.")
    changes.set((WHOLE, aliases.stored(changes.sql, student), work), points)
