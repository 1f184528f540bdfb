"""Build, hand in, grade and report, as an instructor would."""

import shutil
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from rich.table import Table

from skewgrade import pipeline, report, scaffold, terminal
from skewgrade.course import Course
from skewgrade.demo import students
from skewgrade.errors import SkewgradeError
from skewgrade.execute import probe_confinement
from skewgrade.files import digest
from skewgrade.lab.build import build_all
from skewgrade.model import Lab, Result, Role

_MARKER = ".simulated"
_ROOM_FOR_NAMES = 40


def run(folder: Path, labs: Sequence[str] | None) -> None:
    say = terminal.console().print
    course = _new_course(folder.resolve())
    say(f"A simulated class, in {course.root}")
    say("Proving the labs on their solutions and writing release/ ...")
    # The simulated students' code is our own, so a machine that cannot confine will do.
    options = pipeline.Options(unconfined=bool(probe_confinement(course)))
    reports: list[Path] = []
    for lab in build_all(course, labs or course.labs()):  # Later labs are proved meanwhile.
        if not students.bank(lab.name):
            continue
        # A dozen for the first lab. For the longer ones, just enough to make each mistake.
        _hand_in(course, lab, 7 if reports else 12)
        started = time.monotonic()
        with terminal.progress_bar(lab.name) as progress:
            summary = pipeline.grade(course, lab.name, options, progress)
        say()
        say(_table(lab, summary.results))
        terminal.print_summary(course, lab.name, summary, time.monotonic() - started)
        reports.append(report.write(course, lab))
    say("\nWhat to reteach is in each lab's report. Open one in a browser:")
    for path in reports:
        say(f"  {path}")


def _new_course(root: Path) -> Course:
    """Only a folder that an earlier demo made, and that has no real student, is ever replaced."""
    if (root / _MARKER).is_file():
        names = {path.name for path in root.glob("submitted/*")}
        is_pristine = (root / _MARKER).read_text() == _sources(root)
        if not is_pristine or not all(name.startswith("simulated-") for name in names):
            raise SkewgradeError(
                f"{root} began as a demo, but now holds labs or submissions of your own. "
                "Name another folder: `skewgrade demo DIR`."
            )
        shutil.rmtree(root)
    elif root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise SkewgradeError(
            f"{root} is in use, and the demo needs a folder of its own: `skewgrade demo DIR`."
        )
    scaffold.create(root)
    (root / _MARKER).write_text(_sources(root))
    course = Course.open(root)
    # A machine-wide nbgrader_config.py may name a real course's folder and gradebook.
    course.directory.root = str(root)
    course.directory.db_url = f"sqlite:///{root / 'gradebook.db'}"
    return course


def _sources(root: Path) -> str:
    return digest([path.read_bytes() for path in sorted(root.glob("source/*/*.ipynb"))])


def _hand_in(course: Course, lab: Lab, size: int) -> None:
    for number, answers in enumerate(students.simulate(lab.name, size), start=1):
        folder = course.folder("submitted", lab.name, f"simulated-{number:02}")
        students.hand_in(lab, answers, folder)
        (folder / "timestamp.txt").write_text(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")


def _table(lab: Lab, results: list[Result]) -> Table:
    tests = [c for master in lab.notebooks for c in master.cells if c.role is Role.TEST]
    table = Table(
        title=lab.name, title_justify="left", caption_justify="left", box=None, pad_edge=False
    )
    table.add_column("student", no_wrap=True)
    table.add_column("status", no_wrap=True)
    names = [(test.grade_id or "").removeprefix("test-") for test in tests]
    if len(" ".join(names)) > _ROOM_FOR_NAMES:
        table.caption = ", ".join(f"{n}: {name}" for n, name in enumerate(names, start=1))
        names = [str(n) for n in range(1, len(names) + 1)]
    for name in names:
        table.add_column(name, justify="right")
    table.add_column(f"of {sum(test.points for test in tests):g}", justify="right", no_wrap=True)
    for result in results:
        scores = [mark.score for mark in result.marks if mark.role is Role.TEST]
        cells = [
            "" if score is None else f"{round(score, 1):g}" for score in (*scores, result.score)
        ]
        table.add_row(result.student.id, result.status, *cells)
    return table
