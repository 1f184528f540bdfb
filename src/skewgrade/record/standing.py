"""What a student's rows amount to: status, notes, marks and lateness."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from textwrap import shorten

from skewgrade import timestamps
from skewgrade.errors import SkewgradeError
from skewgrade.model import Lab, Mark, RecordedMark, Result, Role, Status, Student
from skewgrade.record.rows import COMMENT, EXTRA_CREDIT, MARK, Rows, Saved

_UNMARKED = Mark(None)


def result(
    lab: Lab, student: Student, rows: Rows, due: datetime | None, folder: Path | None
) -> Result:
    """Without its late penalty. `folder` is the student's in submitted/, if there is one."""
    saved = rows.own
    waiting = folder is not None and (_is_newer(folder, saved) if saved else not rows.submission_id)
    marks = tuple(_marks(lab, rows, saved))
    timestamp = saved.timestamp if saved else rows.timestamp
    notes = list(saved.notes) if saved else []
    to_check = [f"Handed in, but not graded yet: {_regrade(lab)}."] if waiting else []
    if rows.submission_id is None:
        status = saved.status if saved else Status.MISSING
    else:
        status = saved.status if saved else Status.GRADED
        if not saved:
            notes.append("These marks were not given by skewgrade.")
        if status is Status.REVIEW and not rows.flagged:
            status = Status.GRADED
            notes.append("A person has looked at it.")
        elif status is not Status.REVIEW and rows.flagged:
            to_check.append(
                "People's marks were given before this was handed in: check that they still fit."
                if saved and saved.doubted
                else "Flagged in formgrader."
            )
        to_check += _faults(lab, marks, saved)
    late = (timestamp - due - rows.extension).total_seconds() if timestamp and due else 0
    return Result(
        student=student,
        status=Status.REVIEW if to_check else status,
        notes=(*notes, *to_check, *_set_aside(lab, rows)),
        max_score=sum(mark.points for mark in marks),
        marks=marks,
        comments={place: text for (place, name), text in rows.by_hand.items() if name == COMMENT},
        timestamp=timestamp,
        seconds_late=max(late, 0),
        # Without a submission there is no score, and a stamp would make it 0.
        stamp=saved.stamp if saved and not (waiting and rows.submission_id is None) else "",
    )


def _is_newer(folder: Path, saved: Saved) -> bool:
    """Whether later work has been collected than was graded."""
    path = folder / "timestamp.txt"
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(100).strip()
        if saved.timestamp and text == timestamps.spell(saved.timestamp):
            return False  # Much quicker than parsing.
        return timestamps.parse(text) > (saved.timestamp or datetime.max)
    except (OSError, SkewgradeError):
        return False  # Grading tells of these.


def _marks(lab: Lab, rows: Rows, saved: Saved | None) -> Iterator[RecordedMark]:
    for master in lab.notebooks:
        for cell in master.cells:
            if cell.is_graded:
                place = (master.name, str(cell.grade_id))
                automatic = saved.marks.get(place, _UNMARKED) if saved else _UNMARKED
                if automatic.score != rows.automatic.get(place):
                    automatic = Mark(rows.automatic.get(place))
                manual = rows.by_hand.get((place, MARK))
                extra = rows.by_hand.get((place, EXTRA_CREDIT), 0)
                yield RecordedMark(*place, cell.role, cell.points, automatic, manual, extra)


def _faults(lab: Lab, marks: tuple[RecordedMark, ...], saved: Saved | None) -> Iterator[str]:
    outdated = []
    for mark in marks:
        if mark.manual is not None:
            if not 0 <= mark.manual <= mark.points:
                yield (
                    f"{mark.grade_id} has a mark of {mark.manual:g}, "
                    f"but is worth {mark.points:g}: mark it again."
                )
        elif mark.role is Role.TEST and saved:
            points = saved.points.get((mark.notebook, mark.grade_id))
            if points != mark.points:
                outdated.append(mark.grade_id)
    if outdated:
        yield f"The points of {', '.join(outdated)} changed after grading: {_regrade(lab)}."


def _set_aside(lab: Lab, rows: Rows) -> Iterator[str]:
    for (place, column, _), value in sorted(rows.set_aside.items()):
        if (place, column) in rows.by_hand:
            continue  # Somebody has since marked the present answer.
        notebook, name = place
        exists = any(
            master.name == notebook and cell.grade_id == name
            for master in lab.notebooks
            for cell in master.cells
        )
        why = "it was for an earlier answer" if exists else "the lab no longer has that cell"
        if column == COMMENT:
            what = f'the comment "{shorten(value, 60, placeholder="...")}"'
        else:
            what = f"{'a mark' if column == MARK else 'extra credit'} of {value:g}"
        yield f"Set aside: {what} on {name}, as {why}."


def _regrade(lab: Lab) -> str:
    return f"run `skewgrade grade {lab.name}`"
