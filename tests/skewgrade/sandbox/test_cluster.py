"""A real scheduler and two workers, on loopback."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from classroom import RIGHT, filled, hand_in, release
from notebooks import BIN, exported, make_course, skewgrade

pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    def dask(*args):
        return subprocess.Popen([BIN / "dask", *args, *LOOPBACK], cwd=tmp_path)

    file = tmp_path / "scheduler.json"
    processes = [dask("scheduler", "--port", "0", "--scheduler-file", file)]
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        processes += [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_class_is_graded_confined_though_a_worker_is_killed(tmp_path, cluster):
    address, workers = cluster
    root = make_course(tmp_path / "course")
    (tmp_path / "answer.txt").write_text("0.62")
    reader = {**RIGHT, "recall": f"recall = float(open('{tmp_path}/answer.txt').read())"}
    for n in range(10):
        pause = {"setup": f"import time; time.sleep(0.5{n})"}
        hand_in(root, f"s{n}", filled(release(root), reader if n % 2 else RIGHT, after=pause))

    with ThreadPoolExecutor() as threads:
        grading = threads.submit(skewgrade, root, "grade", "small", "--scheduler", address)
        # A worker with a fork server and a notebook's process is in the middle of a job.
        while len(psutil.Process(workers[0].pid).children(recursive=True)) < 2:
            assert not grading.done(), grading.result()
            time.sleep(0.05)
        workers[0].kill()
        grading.result()

    rows = exported(root).values()
    assert [(row["status"], row["score"]) for row in rows] == [("graded", "5"), ("review", "3")] * 5


def test_an_address_that_cannot_be_used_gets_one_message(tmp_path):
    root = make_course(tmp_path)
    hand_in(root, "s1", release(root))
    refusal = skewgrade(root, "grade", "small", "--scheduler", "tpc://127.0.0.1:1", ok=False).stderr
    assert refusal.startswith("Error: No Dask scheduler answers at tpc://127.0.0.1:1")
