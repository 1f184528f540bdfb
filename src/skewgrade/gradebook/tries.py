"""The tries at a lab that each student has had, in .skewgrade/tries/. They are no marks."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import write_atomically
from skewgrade.core.model import STATE, Json, Lab, Mark, RecordedMark, Result, Role, Status, Student


@dataclass(frozen=True)
class Try:
    code: str
    """A digest of the student's own code, wherever it stands, and the files that it may use."""
    layout: str
    """A digest of where it stands, and in which release."""
    lab: str
    """The digest of the lab that it was last graded on."""
    is_corrected: bool
    """Whether the student had that lab's latest correction."""
    marks: tuple[tuple[str, str, Mark], ...] = ()
    """The notebook, grade id and mark of each test."""
    notes: tuple[str, ...] = ()
    is_doubted: bool = False

    def is_repeat(self, of: Try) -> bool:
        """Whether grading it would be grading the same again."""
        return (self.code, self.layout, self.lab) == (of.code, of.layout, of.lab)

    def renews(self, of: Try) -> bool:
        """Whether it is the same code, and a change of the instructor's calls for new hints."""
        return self.code == of.code and (self.lab != of.lab or self.is_corrected > of.is_corrected)

    def result(self, lab: Lab, student: Student) -> Result:
        """Its marks on today's tests. One that it did not meet has none."""
        given = {(notebook, grade_id): mark for notebook, grade_id, mark in self.marks}
        marks = tuple(
            RecordedMark(*place, Role.TEST, test.points, given.get(place, Mark(None)))
            for place, test in lab.having(Role.TEST).items()
        )
        status = Status.REVIEW if self.is_doubted else Status.GRADED
        return Result(student, status, self.notes, sum(mark.points for mark in marks), marks)


def read(course: Course, lab: str, student: str) -> list[Try]:
    """The student's tries, the latest last."""
    path = _path(course, lab, student)
    try:
        return [_as_try(**fields) for fields in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise SkewgradeError(
            f"{path} is damaged. Delete it, which gives {student} all their tries back."
        ) from error


def write(course: Course, lab: str, student: str, tries: list[Try]) -> None:
    write_atomically(_path(course, lab, student), json.dumps(list(map(asdict, tries))).encode())


def _path(course: Course, lab: str, student: str) -> Path:
    return course.root / STATE / "tries" / lab / f"{student.lower()}.json"


def _as_try(marks: list[Json], notes: list[str], **others: Json) -> Try:
    def as_mark(score: float | None, **texts: list[str]) -> Mark:
        return Mark(score, **{name: tuple(each) for name, each in texts.items()})

    found = tuple((notebook, grade_id, as_mark(**mark)) for notebook, grade_id, mark in marks)
    return Try(marks=found, notes=tuple(notes), **others)
