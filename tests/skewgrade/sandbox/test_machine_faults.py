"""A fault of the machine is never stored as a result."""

import json
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from classroom import RIGHT, by_student, feedback, filled, grade, hand_in, release
from gradebooks import command
from notebooks import BIN, answer, exported, given, hidden, make_course, skewgrade
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.grading.grade_submission import SubmissionGrader

SAVES = "open('figure.png', 'wb').write(bytes(5_000_000))"
SAVES_QUIETLY = f"try: {SAVES}\nexcept OSError: TP = 0"


def first(code):
    return {**RIGHT, "recall": f"{code}\n{RIGHT['recall']}"}


@pytest.mark.parametrize(("size", "code"), [("4m", SAVES), ("4m", SAVES_QUIETLY), ("4k", "pass")])
def test_a_full_temporary_folder_stops_the_run_and_stores_nothing(tmp_path, size, code):
    root = make_course(tmp_path / "course")
    hand_in(root, "s1", filled(release(root), first(code)))
    (small := tmp_path / "small").mkdir()
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this machine has no user namespaces")
    script = f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec {BIN}/skewgrade grade small'
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script],
        cwd=root,
        env={**os.environ, "TMPDIR": str(small)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "No space left" in done.stderr and str(small) in done.stderr
    assert "Traceback" not in done.stderr and exported(root)["s1"]["score"] == ""
    assert grade(root).results[0].score == 5


def test_a_student_cannot_stop_the_run_by_claiming_a_full_disk(tmp_path):
    root = make_course(tmp_path)
    hand_in(
        root, "s1", filled(release(root), first("raise OSError(28, 'No space left on device')"))
    )
    assert grade(root).results[0].score == 3


def test_a_damaged_archive_of_javas_classes_is_made_again(tmp_path):
    cells = [
        given("setup", "import skewlab\ndata = skewlab.load_data()"),
        answer("n", "n = data.num_instances"),
        hidden("test-n", "assert n == 11183"),
    ]
    root = make_course(tmp_path / "course", cells)
    own_cache = {"env": {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}}
    skewgrade(root, "build", **own_cache)
    (archive,) = tmp_path.glob("cache/skewgrade/*.aot")
    size = archive.stat().st_size
    archive.chmod(0o644)
    with archive.open("r+b") as file:
        file.seek(size // 4)
        file.write(bytes(size // 2))
    damaged = archive.read_bytes()
    hand_in(root, "s1", filled(release(root), {"n": "n = len(data)"}))
    skewgrade(root, "grade", "small", **own_cache)
    assert exported(root)["s1"]["score"] == "1" and archive.read_bytes() != damaged


@pytest.mark.parametrize("fault", ["suspended", "suspended with the notebook", "killed"])
def test_what_is_done_to_the_graders_processes_costs_no_mark(tmp_path, fault):
    root = make_course(tmp_path, config="c.Limits.cell_seconds = 4")
    hand_in(root, "s1", filled(release(root), first("import os; os.system('sleep 1.0123; true')")))
    grader = psutil.Popen([BIN / "skewgrade", "grade", "small"], cwd=root)
    while not (
        asleep := [
            p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "1.0123"]
        ]
    ):
        assert grader.poll() is None
    notebook = os.getpgid(asleep[0].pid)
    if fault == "killed":
        os.killpg(notebook, signal.SIGKILL)
    else:
        for sign, wait in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
            grader.send_signal(sign)
            if fault != "suspended":
                os.killpg(notebook, sign)
            time.sleep(wait)
    assert grader.wait() == 0
    assert (exported(root)["s1"]["status"], exported(root)["s1"]["score"]) == ("graded", "5")


def test_work_is_graded_again_when_what_it_lacked_is_supplied(tmp_path):
    root = make_course(tmp_path / "course")
    (tmp_path / "outside.txt").touch()
    hand_in(root, "imports", filled(release(root), first("import supplied_later")))
    hand_in(root, "reads", filled(release(root), first(f"open('{tmp_path}/outside.txt')")))
    (tmp_path / "lib").mkdir()
    with_lib = {"env": {**os.environ, "PYTHONPATH": str(tmp_path / "lib")}}

    def scores(*options):
        skewgrade(root, "grade", "small", *options, **with_lib)
        return [(row["status"], row["score"]) for row in exported(root).values()]

    assert scores() == [("review", "3"), ("review", "3")]
    (tmp_path / "lib/supplied_later.py").touch()
    assert scores() == [("graded", "5"), ("review", "3")]
    assert scores("--unconfined", "--student", "reads") == scores() == [("graded", "5")] * 2


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("used"))
    (root / "source/small/data.csv").write_text("1")
    (root / "list.csv").write_text("id\ns1")
    (root / "in").mkdir()
    (root / "in/s1.ipynb").write_text(json.dumps(filled(release(root))))
    for step in (["roster", "list.csv"], ["collect", "small", "in"], ["grade", "small"]):
        command(Course.open(root), *step)
    return root


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: b"",
        lambda old: b"[1]",
        lambda old: b'{"a": 1}',
        lambda old: old.replace(b"62", b"26"),
    ],
)
def test_damaged_caches_are_made_again(used, tmp_path, damage):
    root = shutil.copytree(used, tmp_path / "course")
    for path in root.glob(".skewgrade/**/*.json"):
        path.write_bytes(damage(path.read_bytes()))
    assert "1 unchanged" in command(Course.open(root), "collect", "small", "in").stdout
    shutil.rmtree(root / "autograded")
    summary = grade(root)
    assert (summary.graded, summary.results[0].score) == (1, 5)


def test_work_that_cannot_be_graded_keeps_its_cause_and_can_be_marked_by_hand(
    tmp_path, monkeypatch
):
    course = Course.open(make_course(tmp_path, config="c.LatePolicy.percent_per_day = 10"))
    command(course, "due", "small", "2027-01-01 12:00 UTC")
    folder = hand_in(tmp_path, "failed", filled(release(tmp_path)))
    (folder / "timestamp.txt").write_text("2027-01-01 13:00 UTC")
    hand_in(tmp_path, "pdf", b"%PDF")
    with monkeypatch.context() as patch:
        patch.setattr(SubmissionGrader, "_notebook", lambda *_: 1 / 0)
        note = by_student(grade(tmp_path))["failed"].notes[0]
        assert "1 / 0" in (tmp_path / note.partition("see ")[2].rstrip(".")).read_text()
        with pytest.raises(SkewgradeError, match="not between 0 and 7"):
            command(course, "marks", "set", "small", "pdf", "8")
        for student in ("failed", "pdf"):
            command(course, "marks", "set", "small", student, "6")
        grade(tmp_path)
    assert command(course, "export", "small", "--format", "moodle").stdout.split() == [
        *("Username,small", "failed,5.4", "pdf,6")
    ]
    assert "<b>6</b> / 7" in feedback(tmp_path, "pdf")
    assert "Not marked yet" not in feedback(tmp_path, "pdf")
    command(course, "report", "small")

    hand_in(tmp_path, "pdf", b"%PDF, another")
    results = by_student(grade(tmp_path))
    assert [(r.status, r.score) for r in results.values()] == [
        ("graded", 4.5),
        ("unreadable", None),
    ]
    assert all("Set aside: a mark of 6" in result.notes[-1] for result in results.values())
    with pytest.raises(SkewgradeError, match="graded, not unreadable"):
        command(course, "marks", "set", "small", "failed", "6")
