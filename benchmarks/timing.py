"""Timing real commands, and reading the marks that they left."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
CORES = len(os.sched_getaffinity(0))
# Plain nbgrader needs the environment activated.
ENVIRONMENT = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}


@dataclass
class Timed:
    seconds: float
    printed: str
    own_mb: float
    """The peak resident memory of the command's own process."""
    child_mb: float
    """That of the largest process under it."""


def timed(root: Path, *command: object, **variables: str) -> Timed:
    own = child = 0
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), cwd=root, env=ENVIRONMENT | variables, stdout=log, stderr=log
        )
        looked = started
        while process.poll() is None:
            time.sleep(0.005)
            if (now := time.perf_counter()) - looked > 0.5:
                looked = now
                with suppress(psutil.Error):
                    own = max(own, process.memory_info().rss)
                    below = process.children(recursive=True)
                    child = max([child, *(each.memory_info().rss for each in below)])
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
    if process.returncode:
        raise subprocess.SubprocessError(f"{command} failed:\n{printed[-3000:]}")
    return Timed(seconds, printed, own / 2**20, child / 2**20)


def marks(root: Path) -> dict[tuple[str, str], float | None]:
    """The automatic marks in a gradebook, by student and grade id."""
    query = """
        SELECT a.student_id, c.name, g.auto_score FROM grade g
        JOIN base_cell c ON c.id = g.cell_id
        JOIN submitted_notebook n ON n.id = g.notebook_id
        JOIN submitted_assignment a ON a.id = n.assignment_id
    """
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return {(student, cell): score for student, cell, score in database.execute(query)}


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"The benchmark is void: {fault}")


def row(work: str, seconds: float, remark: str = "") -> None:
    print(f"| {work:<58} | {seconds:8.2f} | {remark}", flush=True)
