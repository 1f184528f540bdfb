"""What setup needs to know about a course.

Once the course is the grader's, this runs as the grader: root then neither runs a configuration
that assistants can edit nor leaves files of its own beside the gradebook.
"""

import dataclasses
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.gradebook import open_book
from skewgrade.hub import accounts
from skewgrade.hub.layout import Hub
from skewgrade.hub.system import run

STEPS = ("source", "submitted", "autograded", "feedback")


@dataclass(frozen=True)
class Facts:
    root: str
    course_id: str
    students: list[str]
    private: list[str]
    """What no student may read. Settings and links can put any of it outside the course."""
    exchange: str


def of_course(course: Course) -> Facts:
    url = str(course.directory.db_url)
    gradebook = [Path(url.removeprefix("sqlite:///"))] if url.startswith("sqlite:///") else []
    students = []
    # Opening a gradebook makes one, which a dry run must not.
    if all(path.exists() for path in gradebook):
        with open_book(course) as book:
            students = [student.id for student in book.students()]
    folders = [course.root / getattr(course.directory, f"{step}_directory") for step in STEPS]
    labs = [course.folder("source", lab) for lab in course.labs()]
    return Facts(
        root=str(course.root.resolve()),
        course_id=course.directory.course_id,
        students=students,
        private=[str(path.resolve()) for path in (course.root, *folders, *labs, *gradebook)],
        exchange=str(course.config.Exchange.get("root", "")),
    )


def read(root: Path, hub: Hub | None) -> Facts:
    account = accounts.find(hub.grader) if hub else None
    if hub is None or account is None or root.stat().st_uid != account.pw_uid:
        return of_course(Course.open(root))
    python = hub.staff_environment / "bin" / "python"
    if not python.exists():  # Setup is about to build it again.
        return of_course(Course.open(root))
    printed = run(
        *(python, "-I", "-m", __spec__.name),
        cwd=root,
        env=hub.grader_variables(),
        user=account.pw_uid,
        group=account.pw_gid,
        extra_groups=[],
    )
    return Facts(**json.loads(printed.splitlines()[-1]))


if __name__ == "__main__":
    try:
        print(json.dumps(dataclasses.asdict(of_course(Course.open()))))
    except SkewgradeError as error:
        sys.exit(str(error))
