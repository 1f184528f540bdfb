"""The page that a student gets back: the marks and hints, then the notebook."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skewgrade.core.model import Json, Lab, Mark, Master, RecordedMark, Result
from skewgrade.core.untrusted_folder import FolderContents
from skewgrade.lab import secrets
from skewgrade.pages import cell_names, templates
from skewgrade.pages.cells import as_prose, read

log = logging.getLogger("skewgrade")
_part = partial(templates.part, "feedback_parts.html.j2")
# No one's text can hold one of these: it is escaped, or cleaned of comments and styles.
_SEAMS = re.compile(rb"(<!-- \w+ -->\n|</style>)")


@dataclass(frozen=True)
class ExerciseFeedback:
    mark: RecordedMark
    comments: tuple[str, ...]
    """People's comments on its answers, as safe HTML."""

    @property
    def verdict(self) -> str:
        score = self.mark.score
        if score is None:
            return "waiting"
        return "full" if score >= self.mark.points - 1e-9 else "part" if score > 0 else "none"

    @property
    def reasons(self) -> list[tuple[str, float]]:
        """The rubric's items that it was given, as safe HTML, with their points."""
        return [(as_prose(text), points) for text, points in self.mark.reasons]

    @property
    def hints(self) -> tuple[str, ...]:
        """The test's hints, unless a person has overruled it with full marks."""
        overruled = self.mark.manual is not None and self.mark.manual >= self.mark.points
        return () if overruled else self.mark.automatic.hints


def proved(
    lab: Lab,
    master: Master,
    result: Result,
    autograded: Path,
    submitted: Callable[[], FolderContents],
) -> bytes:
    """The page, or the marks alone if it would tell the student a secret that they do not have."""
    cells = list(read(autograded)) if result.status.has_score else []
    parts = _parts(lab, master, result, cells)

    def known() -> Iterator[bytes]:
        # A right answer may be the solution word for word, and markers quote the scheme.
        answers = (cell["html"] for cell in cells if cell["is_answer"])
        reasons = (text for mark in result.marks for text, _ in mark.reasons)
        for text in (*answers, *result.comments.values(), *reasons):
            yield text.encode(errors="replace")
        yield from (*submitted().files.values(), *lab.files.values())

    if secret := secrets.leak(lab.secrets, parts, known()):
        log.warning(
            "The feedback of %s shows the marks alone, as its hints or outputs held %s.",
            result.student.id,
            secret,
        )
        parts = _parts(lab, master, marks_alone(result), [])
    return b"".join(parts)


def marks_alone(result: Result) -> Result:
    """The result without the hints and notes, any of which could quote a secret."""
    marks = tuple(replace(m, automatic=Mark(m.automatic.score)) for m in result.marks)
    return replace(result, notes=(), students_notes=(), marks=marks)


def _parts(lab: Lab, master: Master, result: Result, cells: list[dict[str, Json]]) -> list[bytes]:
    """The page in parts, since those that the class shares are made and searched once."""
    exercises, loose_comments = _exercises(master, result)
    if not result.status.has_score or result.whole_mark is not None:
        exercises = {}
    names = cell_names.of(lab)
    rows = [_part("row", exercise, names, bool(cells)) for exercise in exercises.values()]
    shown = []
    for cell in cells:
        exercise = exercises.get(cell["grade_id"])
        anchor = exercise and exercise.mark.grade_id
        shown.append(_part("cell", cell["contents"], cell["is_answer"], anchor))
        if exercise:
            shown.append(_part("verdict", exercise, names))
    frame = templates.render(
        "feedback.html.j2",
        lab=lab.name,
        notebook=master.name if len(lab.notebooks) > 1 else "",
        result=result,
        names=names,
        loose_comments=loose_comments,
        waiting=[mark.points for mark in result.unmarked],
        rows=rows,
        cells=cells,
    )
    slots = {b"<!-- rows -->\n": rows, b"<!-- cells -->\n": shown}
    pieces = _SEAMS.split(frame.encode(errors="replace"))
    return [part for piece in pieces for part in slots.get(piece, [piece])]


def _exercises(master: Master, result: Result) -> tuple[dict[str, ExerciseFeedback], list[str]]:
    """Each graded cell with the comments on the answers that lead up to it, and those left over."""
    marks = {mark.grade_id: mark for mark in result.marks if mark.notebook == master.name}
    exercises = {}
    comments: list[str] = []
    for cell in master.cells:
        if comment := result.comments.get((master.name, cell.grade_id or "")):
            comments.append(as_prose(comment, keeps_lines=True))
        if cell.grade_id in marks:
            exercises[cell.grade_id] = ExerciseFeedback(marks[cell.grade_id], tuple(comments))
            comments = []
    return exercises, comments
