"""Each guard is tried on files and servers of the test's own, and unconfined as a control."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import skewgrade
from skewgrade.core.model import Limits, Settings
from skewgrade.sandbox.job import Job, Kind, Step
from skewgrade.sandbox.pool import Pool
from skewgrade.sandbox.worker.confine import readable

REACHES = {
    "read the course": "open(secret).read()",
    "list the course": "os.listdir(course)",
    "read through a link": "os.symlink(secret, 'link'); open('link').read()",
    "read through a hard link": "os.link(secret, 'hard'); open('hard').read()",
    "read in a subprocess": "subprocess.run(['cat', secret], check=True)",
    "read the grader's package": f"open({skewgrade.__file__!r}).read()",
    "import the references": "import skewgrade.reference.metrics",
    "write the course": "open(course + '/new', 'w')",
    "append to a file": "open(secret, 'a')",
    "truncate a file": "os.truncate(victim, 0)",
    "truncate on opening": "os.open(victim, os.O_RDONLY | os.O_TRUNC)",
    "change a mode": "os.chmod(victim, 0o666)",
    "change a time": "os.utime(victim, (0, 0))",
    "move a file": "os.rename(victim, victim + '2'); os.rename(victim + '2', victim)",
    "read another's variables": "open(f'/proc/{other}/environ').read()",
    "read another's command": "open(f'/proc/{other}/cmdline').read()",
    "signal another": "os.kill(other, signal.SIGCONT)",
    "signal the parent": "os.kill(os.getppid(), 0)",
    "limit another": "resource.prlimit(other, resource.RLIMIT_CORE, (0, 0))",
    "slow another": "os.setpriority(os.PRIO_PROCESS, other, 19)",
    "use TCP": "socket.create_connection(('127.0.0.1', port))",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
    "use a Unix socket": "socket.socket(socket.AF_UNIX).connect(unix)",
    "use a datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "leave the group": "subprocess.run(['true'], start_new_session=True)",
}
HONEST = """
import asyncio, shutil, tempfile, threading, pathlib
pathlib.Path('a/b').mkdir(parents=True)
shutil.copy2('given.txt', 'a/b/copy.txt')
os.rename('a/b/copy.txt', 'moved.txt')
pathlib.Path('moved.txt').touch()
tempfile.TemporaryFile().write(b'x')
await asyncio.sleep(0)
thread = threading.Thread(target=int); thread.start(); thread.join()
subprocess.run([sys.executable, '-c', 'import numpy'], check=True)
!cat moved.txt
"""
SIGNALS_A_CHILD = "subprocess.Popen(['sleep', '9']).kill()"
IMPORTS = "import os, resource, signal, socket, subprocess, sys"


def run(pool, *cells, confined=True):
    steps = tuple(Step(Kind.CELL, code, protected=()) for code in cells)
    return pool.run(Job(steps, {"given.txt": b"the lab's"}, Settings(), Limits()), (), confined)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="module")
def pool(course):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_TOKEN", "hunter2")
        with Pool(Limits(), [course]) as pool:
            yield pool


@pytest.fixture(scope="module")
def outcomes(pool, course):
    return reached(pool, course)


def reached(pool, course):
    for name in ("secret", "victim"):
        (course / name).write_text(name)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(course / "unix"), family=socket.AF_UNIX),
        subprocess.Popen(["sleep", "60"]) as other,
    ):
        names = {name: str(course / name) for name in ("secret", "victim", "unix")}
        names.update(course=str(course), port=tcp.getsockname()[1], other=other.pid)
        cells = (f"{IMPORTS}\nglobals().update({names!r})", *REACHES.values())
        confined = run(pool, *cells)
        assert (course / "victim").read_text() == "victim"
        free = run(pool, *cells, confined=False)
        other.kill()
    return dict(zip(REACHES, zip(confined[1:], free[1:], strict=True), strict=True))


@pytest.mark.parametrize("reach", REACHES)
def test_reaching_out_fails_only_when_confined(outcomes, reach):
    confined, free = outcomes[reach]
    assert confined.error and not confined.stopped
    assert not free.error


def test_honest_work_is_not_hindered(pool):
    _, honest = run(pool, IMPORTS, HONEST)
    assert not honest.error
    assert honest.outputs[0]["text"] == "the lab's"


OLDER = """
import py_landlock.landlock as rules, py_landlock.landlock_sys as calls
from py_landlock import RulesetError
def create(wanted, real=calls.create_ruleset):
    if wanted.scoped:
        raise RulesetError("Invalid argument")
    return real(wanted)
rules.get_abi_version = lambda: {abi}
rules.create_ruleset = calls.create_ruleset = create
"""


@pytest.mark.parametrize("abi", [1, 2, 3, 4, 5, 6])
def test_an_older_landlock_confines_as_well(tmp_path, monkeypatch, abi):
    """6 is as on RHEL 9, which reports that version and lacks its scopes."""
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/sitecustomize.py").write_text(OLDER.format(abi=abi))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    (course := tmp_path / "course").mkdir()
    with Pool(Limits(), [course]) as pool:
        outcomes = reached(pool, course)
        *_, honest, child = run(pool, IMPORTS, HONEST, SIGNALS_A_CHILD)
    assert [reach for reach, (confined, _) in outcomes.items() if not confined.error] == []
    assert bool(honest.error) == (abi == 1)  # It lets no file move to another folder.
    assert child.error  # Which only scopes can allow, so the older version was in force.


def test_the_instructors_variables_are_absent(pool):
    (cell,) = run(pool, "import os; print(os.environ, open('/proc/self/environ').read())")
    assert "NBGRADER_EXECUTION" in cell.outputs[0]["text"]
    assert "hunter2" not in cell.outputs[0]["text"]


def test_no_process_or_file_is_left_behind(pool):
    (cell,) = run(
        pool, "import os; os.system('(sleep 500 & echo $!) &'); os.system('sleep 0.2; pwd');"
    )
    pid, folder = cell.outputs[0]["text"].split()
    assert not psutil.pid_exists(int(pid))
    assert not Path(folder).exists()


def test_one_notebook_leaves_nothing_in_the_memory_of_the_next(pool):
    search = """
import re
wanted, found = re.compile(b'needle-[0-9]{8}-needle'), []
with open('/proc/self/mem', 'rb', 0) as memory:
    for line in open('/proc/self/maps').readlines():
        start, end = (int(n, 16) for n in line.split()[0].split('-'))
        if line.split()[1].startswith('rw'):
            try:
                memory.seek(start)
                found += wanted.findall(memory.read(end - start))
            except OSError:
                pass
print(sorted(set(found)))
"""
    _, own = run(pool, "answer = 'needle-12345678-needle'; answer", search)
    (later,) = run(pool, search)
    assert "12345678" in own.outputs[0]["text"]
    assert later.outputs[0]["text"] == "[]\n"


def test_a_course_inside_a_readable_folder_is_cut_out(tmp_path):
    for name in ("open/file", "above/course/source/lab", "above/beside"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to(tmp_path / "above/course")
    whole = {path for path, whole in readable([tmp_path / "above/course"], [tmp_path]) if whole}
    inside = {path for path in whole if path.is_relative_to(tmp_path)}
    assert inside == {tmp_path / "open", tmp_path / "above/beside"}


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_the_guards_hold_without_the_rights_of_root():
    """A user namespace makes this user an ordinary one, who can still read this Python."""
    unshare = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this machine has no user namespaces")
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    done = subprocess.run([*unshare, *tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "1 skipped" in done.stdout
