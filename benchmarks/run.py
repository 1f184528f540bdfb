"""`make bench`, or `make bench ROWS="lab1 --size 20"`. The method is in docs/performance.md."""

import argparse
import platform
import tempfile
from functools import partial
from pathlib import Path

import floors
import gradebook
import grading
import hints
import lms
import marking
import waits
from classes import LABS
from timing import CORES

ROWS = {
    **{lab[:4]: partial(grading.whole_lab, lab) for lab in LABS},
    "floors": floors.every_lab,
    "peers": grading.peers,
    "asserts": grading.asserts,
    "one": grading.one,
    "again": grading.again,
    "scale": grading.scale,
    "student": waits.student,
    "commands": waits.commands,
    "week": waits.week,
    "lms": lms.round_trip,
    "hints": hints.on_a_hub,
    "actions": marking.actions,
    "marking": marking.large_class,
    "copies": marking.copies,
    "gradebook": gradebook.plain_sql,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {', '.join(ROWS)}")
    parser.add_argument("--size", type=int, default=100, help="of the class; others scale with it")
    parser.add_argument("--sample", type=int, default=0, help="of it for the baseline; 2 or more")
    arguments = parser.parse_args()
    grading.SAMPLE = arguments.sample
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(unknown)}")
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}; in seconds")
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="skewgrade-bench-") as folder:
            ROWS[name](Path(folder), arguments.size)
