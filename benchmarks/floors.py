"""What a class costs however well its calls are shared."""

import json
import statistics
from pathlib import Path

import classes
from classes import LABS
from grading import grade, ours
from timing import CORES, row, timed

from skewgrade.core.course import Course
from skewgrade.core.model import Limits, Role, Settings
from skewgrade.grading import answer_key
from skewgrade.lab import master
from skewgrade.sandbox.job import Job, Kind, Step
from skewgrade.sandbox.pool import Pool

_JAVA = ("skewlab.java", "skewlab.data.weka_text", "weka", "weka.classifiers")
_FIRST_USES = """
import skewlab, weka.classifiers as weka
data = skewlab.load_data()
weka.Classifier("weka.classifiers.trees.J48"), weka.Evaluation(data)
"""
_LOADING = """
import contextlib, gc, importlib, json, sys
gc.disable()
for name in json.loads(sys.argv[1]):
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
import os; os._exit(0)
"""


def every_lab(folder: Path, size: int) -> None:
    row("a fork that starts Java, parses the data and makes a J48", _java(), "CPU")
    for lab in LABS:
        _lab(folder / lab, lab, max(2 * CORES, size // 5))


def _java() -> float:
    cells = (_FIRST_USES, "import time; print(time.process_time())")
    job = Job(tuple(Step(Kind.CELL, code) for code in cells), {}, Settings(), Limits())
    with Pool(Limits(), []) as pool:
        runs = [pool.run(job, _JAVA, confined=True) for _ in range(9)]
    return statistics.median(float(run[-1].outputs[0]["text"]) for run in runs)


def _lab(root: Path, name: str, size: int) -> None:
    """On copies of the solution, for which every call that can be served is."""
    lab = master.load(Course.open(ours(root, name, {})), name)
    answers = lab.having(Role.ANSWER).items()

    def hand_in(*numbers: int) -> float:
        work = {
            f"s{n}": {key: f"attempt_{n} = {n}\n{cell.solution}" for (_, key), cell in answers}
            for n in numbers
        }
        classes.hand_in(root, name, work)
        return grade(root, name)[0].seconds

    cold, warm, many = hand_in(0), hand_in(1), hand_in(*range(2, 3 + size))
    modules = json.dumps(answer_key.imported(lab, lab.notebooks[0]))
    row(
        f"{name}: Python loads its libraries",
        timed(root, "python", "-c", _LOADING, modules).seconds,
    )
    row("  the references and the proof", cold - warm)
    row("  a copy of the solution, times the cores", (many - warm) / size * CORES)
