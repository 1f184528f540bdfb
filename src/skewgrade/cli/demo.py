"""What `skewgrade demo` does and shows: build, hand in, grade and report."""

import time
from collections.abc import Sequence
from pathlib import Path

from rich.table import Table

from skewgrade.cli import terminal
from skewgrade.core.model import Lab, Result, Role
from skewgrade.lab import exercises
from skewgrade.pages import report
from skewgrade.sandbox.pool import probe_confinement
from skewgrade.workflows import grade_class
from skewgrade.workflows.build import build_all
from skewgrade.workflows.demo import students
from skewgrade.workflows.demo.course import create, hand_in

_ROOM_FOR_NAMES = 40


def run(folder: Path, labs: Sequence[str] | None) -> None:
    say = terminal.console().print
    course = create(folder.resolve())
    say(f"A simulated class, in {course.root}")
    say("Proving the labs on their solutions and writing release/ ...")
    # The simulated students' code is our own, so a machine that cannot confine will do.
    options = grade_class.GradeOptions(unconfined=bool(probe_confinement(course)))
    reports: list[Path] = []
    for lab in build_all(course, labs or course.labs()):  # Later labs are proved meanwhile.
        if not students.bank(lab.name):
            continue
        # A dozen for the first lab. For the longer ones, just enough to make each mistake.
        hand_in(course, lab, 7 if reports else 12)
        started = time.monotonic()
        with terminal.progress_bar(lab.name) as progress:
            summary = grade_class.grade(course, lab.name, options, progress)
        say()
        say(_table(lab, summary.results))
        terminal.print_summary(course, lab.name, summary, time.monotonic() - started)
        reports.append(report.write(course, lab))
    say("\nWhat to reteach is in each lab's report. Open one in a browser:")
    for path in reports:
        say(f"  {path}")


def _table(lab: Lab, results: list[Result]) -> Table:
    tests = list(lab.having(Role.TEST).values())
    table = Table(
        title=lab.name, title_justify="left", caption_justify="left", box=None, pad_edge=False
    )
    table.add_column("student", no_wrap=True)
    table.add_column("status", no_wrap=True)
    names = [exercises.name(str(test.grade_id)) for test in tests]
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
