"""The figures of the report, from the results of the students who have a score."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from skewgrade.core.model import RecordedMark, Result, Role

HARD = 0.7
"""An exercise is worth reteaching when the class earned less than this share of its points."""
MOST_BARS = 20


@dataclass(frozen=True)
class Spread:
    max_score: float
    mean: float
    quartiles: tuple[float, ...]
    lowest: float
    highest: float
    step: float
    bars: tuple[tuple[float, int], ...]
    """Where each bar starts, and how many scores are at least that but below the next."""


@dataclass(frozen=True)
class ExerciseFigures:
    notebook: str
    grade_id: str
    points: float
    full: int
    part: int
    none: int
    unmarked: int
    earned: float | None
    """The mean share of the points. None until there are marks that can speak for the class."""
    discrimination: float | None
    """Pearson's correlation between this mark and the sum of the student's other marks."""
    why_undefined: str
    mistakes: tuple[tuple[str, int], ...]
    """Each hint, and how many students were given it, the commonest first."""
    unexplained: tuple[tuple[str, int], ...]
    errors: tuple[tuple[str, int], ...]


def spread(results: Sequence[Result]) -> Spread | None:
    scores = [result.score for result in results if result.score is not None]
    if not scores:
        return None
    max_score = max(result.max_score for result in results)
    # A late penalty or extra credit can take a score outside the usual range.
    low, high = min(0, *scores), max(max_score, *scores)
    least = max((high - low) / MOST_BARS, 0.5)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= least)

    def bar(score: float) -> int:
        return math.floor(round(score / step, 6))  # Three thirds of a point are a point.

    counts = Counter(map(bar, scores))
    bars = tuple((index * step, counts[index]) for index in range(bar(low), bar(high) + 1))
    quartiles = statistics.quantiles(scores, method="inclusive") if scores[1:] else scores * 3
    mean = statistics.fmean(scores)
    return Spread(max_score, mean, tuple(quartiles), min(scores), max(scores), step, bars)


def exercises(results: Sequence[Result]) -> list[ExerciseFigures]:
    columns = list(zip(*(result.marks for result in results), strict=True))
    # A half-marked question would lift the totals of just those whose answers came first.
    finished = [all(mark.score is not None for mark in column) for column in columns]
    totals = [
        sum(_given(mark) for mark, counts in zip(result.marks, finished, strict=True) if counts)
        for result in results
    ]
    return [_exercise(column, totals) for column in columns]


def reteach(exercises: Iterable[ExerciseFigures]) -> list[ExerciseFigures]:
    """The hard exercises among those that are fully marked, the hardest first."""
    marked = (one for one in exercises if not one.unmarked)
    hard = (one for one in marked if one.earned is not None and one.earned < HARD)
    return sorted(hard, key=attrgetter("earned"))


def _exercise(column: Sequence[RecordedMark], totals: Sequence[float]) -> ExerciseFigures:
    first = column[0]
    marked = [pair for pair in zip(column, totals, strict=True) if pair[0].score is not None]
    unmarked = len(column) - len(marked)
    scores = [_given(mark) for mark, _ in marked]
    others = [total if unmarked else total - _given(mark) for mark, total in marked]
    lost = [mark for mark, _ in marked if _given(mark) < first.points - 1e-9]
    none = sum(_given(mark) <= 0 for mark in lost)
    # Blank written answers get their 0 at once, and would pass for the whole class.
    is_begun = bool(marked) and (
        first.role is Role.TEST or not unmarked or any(mark.manual is not None for mark in column)
    )
    why = _why_undefined(scores, others) if is_begun else "not marked yet"
    return ExerciseFigures(
        notebook=first.notebook,
        grade_id=first.grade_id,
        points=first.points,
        full=len(marked) - len(lost),
        part=len(lost) - none,
        none=none,
        unmarked=unmarked,
        earned=statistics.fmean(scores) / first.points if is_begun and first.points else None,
        discrimination=None if why else statistics.correlation(scores, others),
        why_undefined=why,
        mistakes=_tally(mark.automatic.mistakes for mark in lost),
        unexplained=_tally(mark.automatic.unexplained for mark in lost),
        errors=_tally(mark.automatic.errors for mark in lost),
    )


def _given(mark: RecordedMark) -> float:
    """The mark without extra credit, which says nothing of the exercise."""
    return (mark.automatic.score if mark.manual is None else mark.manual) or 0


def _why_undefined(scores: Sequence[float], others: Sequence[float]) -> str:
    if len(scores) < 3:
        return "too few students"
    if max(scores) - min(scores) < 1e-9:
        return "all got the same mark"
    if max(others) - min(others) < 1e-9:
        return "their other marks are equal"
    return ""


def _tally(by_student: Iterable[Iterable[str]]) -> tuple[tuple[str, int], ...]:
    counts = Counter(text for texts in by_student for text in set(texts))
    return tuple(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
