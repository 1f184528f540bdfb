"""What is reused, and that nothing is lost when a run is killed or meets another."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from classroom import RIGHT, by_student, feedback, filled, grade, hand_in, hints, release
from notebooks import BIN, exported, hidden, make_course, skewgrade, small_lab
from skewgrade.sandbox import versions
from skewgrade.sandbox.weka import installation

PRECISION = {**RIGHT, "recall": "recall = TP / (TP + FP)"}


@pytest.fixture
def course(tmp_path):
    root = make_course(tmp_path / "course")
    hand_in(root, "s1", filled(release(root)))
    hand_in(root, "s2", filled(release(root), PRECISION))
    assert grade(root).executed == 2
    return root


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_nothing_changed_runs_and_writes_nothing(course):
    page = course / "feedback/s1/small/small.html"
    before = page.stat().st_mtime_ns
    summary = grade(course)
    assert (summary.graded, summary.executed, page.stat().st_mtime_ns) == (0, 0, before)


def test_identical_code_runs_once(course):
    twin = {**RIGHT, "recall": "recall = 1 - FN / (FN + TP)"}
    for n in range(12):
        hand_in(course, f"twin{n}", filled(release(course), {**twin, "why": f"Reason {n}."}))
    summary = grade(course)
    assert (summary.graded, summary.executed) == (12, 1)
    assert "Reason 7." in feedback(course, "twin7")


def test_a_new_hint_tolerance_or_points_runs_no_students_code(course):
    source = course / "source/small/small.ipynb"
    edit(source, "This is precision.", "Look at the row.")
    summary = grade(course)
    assert summary.executed == 0
    assert "Look at the row." in feedback(course, "s2")

    edit(source, "mistakes={'Look", "rtol=0.5, mistakes={'Look")
    edit(source, '"points": 3', '"points": 30')
    summary = grade(course)
    assert summary.executed == 0
    assert [result.score for result in summary.results] == [32, 32]


CHANGES = {
    "code": (1, lambda root: edit(root / "submitted/s1/small/small.ipynb", "FN + TP", "TP+FN")),
    "submitted file": (1, lambda root: (root / "submitted/s1/small/my.csv").write_text("1")),
    "lab's data": (2, lambda root: (root / "source/small/data.csv").write_text("1")),
    "seed": (2, lambda root: edit(root / "nbgrader_config.py", "seed = 1", "seed = 2")),
    "limit": (
        2,
        lambda root: edit(
            root / "nbgrader_config.py", "# c.Limits.memory_mb = 2", "c.Limits.memory_mb = 1"
        ),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stored_result_is_not_reused_after_a_change(course, change):
    reruns, make = CHANGES[change]
    make(course)
    assert grade(course).executed == reruns


@pytest.mark.parametrize("part", ["packages", "own_code", "java"])
def test_a_stored_result_is_not_reused_with_other_software(course, monkeypatch, part):
    """`own_code` covers the data that ship in skewlab."""
    monkeypatch.setattr(
        *{"java": (installation, "files")}.get(part, (versions, part)), lambda: ["numpy-99"]
    )
    monkeypatch.setattr(versions, "installed", versions.installed.__wrapped__)
    assert grade(course).executed == 2


def test_force_runs_everything_again(course):
    assert "ran 2 notebooks" in skewgrade(course, "grade", "small", "--force").stdout


def test_a_resubmission_gets_the_marks_of_its_newest_content_alone(course):
    hand_in(course, "s1", filled(release(course), {"rates": RIGHT["rates"]}))
    assert by_student(grade(course))["s1"].score == 3
    hand_in(course, "s1", b"{")
    result = by_student(grade(course))["s1"]
    assert (result.status, result.score) == ("unreadable", None)


def test_an_added_test_is_graded_and_a_removed_one_is_dropped(course):
    cells = [cell for cell in small_lab() if cell.id != "test-rates"]
    cells.append(hidden("test-more", "assert recall < 0.7", points=10))
    make_course(course, cells)
    results = by_student(grade(course))
    assert [(r.status, r.score) for r in results.values()] == [("graded", 12), ("graded", 0)]
    assert "precision" in hints(results["s2"])


def dump(root):
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return sorted(database.iterdump())


def slow_class(root, size=10):
    make_course(root)
    for n in range(size):
        work = {**(PRECISION if n % 2 else RIGHT), "why": f"Reason {n}."}
        pause = f"import os; os.system('sleep 0.{n + 10}');"
        hand_in(root, f"s{n}", filled(release(root), work, after={"setup": pause}))
    return root


def start(root):
    command = [BIN / "skewgrade", "grade", "small"]
    return subprocess.Popen(
        command,
        cwd=root,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        # A test run in a shell's background inherits an ignored interrupt, and would pass it on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    root = slow_class(tmp_path_factory.mktemp("unbroken"))
    skewgrade(root, "grade", "small")
    return root


def test_a_run_killed_again_and_again_ends_like_an_unbroken_one(tmp_path, unbroken):
    root = slow_class(tmp_path)
    moments = [
        "gradebook.db*",
        ".skewgrade/keys/*",
        ".skewgrade/runs/*/*/*.json",
        "autograded/s*/*/*",
        "feedback/s*/*/*",
    ]
    for moment in moments:
        grader = start(root)
        while not any(root.glob(moment)) and grader.poll() is None:
            time.sleep(0.002)
        family = psutil.Process(grader.pid).children(recursive=True)
        os.killpg(grader.pid, signal.SIGKILL)
        grader.wait()
        _, alive = psutil.wait_procs(family, timeout=20)
        assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    skewgrade(root, "grade", "small")
    assert dump(root) == dump(unbroken)
    assert all("Reason" in feedback(root, f"s{n}") for n in range(10))


def test_two_runs_at_once_end_like_one(tmp_path, unbroken):
    root = slow_class(tmp_path)
    assert [grader.wait() for grader in [start(root), start(root)]] == [0, 0]
    assert dump(root) == dump(unbroken)


def test_an_interrupt_ends_a_hanging_notebook_too(tmp_path):
    root = make_course(tmp_path)
    hand_in(
        root, "s1", filled(release(root), {"recall": "import os; os.system('sleep 987; true')"})
    )
    grader = start(root)
    family = []
    while len(family) < 4:  # The fork server, the notebook, a shell and `sleep`.
        time.sleep(0.1)
        with suppress(psutil.Error):
            family = psutil.Process(grader.pid).children(recursive=True)
    grader.send_signal(signal.SIGINT)
    assert grader.wait(timeout=30) != 0
    assert not any(process.is_running() for process in family)
    assert exported(root)["s1"]["score"] == ""


ODD_ANSWERS = [
    "recall = rates = '\\ud800\\x00\\x1b[2J'",
    "rates = {'\\udfff': 10**5000, 'fpr': '=1+1', None: object()}",
    "rates = {}; rates['fpr'] = rates",
    "raise type('\\x1b', (BaseException,), {'__str__': lambda self: 1 / 0})()",
    "raise ExceptionGroup('\\ud800', [ValueError()])",
    "print('\\ud800'); display({'image/png': 7, 'text/html': [None], 3: float('nan')}, raw=True)",
    "import sys; sys.stdout = sys.stderr = None; sys.modules.clear()",
    "import sys; sys.setrecursionlimit(30)",
    "globals().clear()",
    "(" * 5000,
]


def test_no_submission_stops_the_batch_or_what_follows_it(tmp_path):
    root = make_course(tmp_path)
    blank = release(root)
    for n, code in enumerate(ODD_ANSWERS):
        hand_in(root, f"odd{n}", filled(blank, {"recall": code, "rates": code}))
    for name in ("right", "<b>=1+1 \x1b", os.fsdecode(b"caf\xe9")):
        folder = hand_in(root, name, filled(blank))
        (folder / os.fsdecode(b"\xff.txt")).write_text("A name that is not text.")
    skewgrade(root, "grade", "small")
    skewgrade(root, "report", "small")
    rows = exported(root)
    assert sorted(row["score"] for row in rows.values()) == ["0"] * len(ODD_ANSWERS) + ["5"] * 3
