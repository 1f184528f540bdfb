"""The fork server starts before the grader has loaded, whether or not it is needed."""

import os
import sys

import psutil
import pytest

from notebooks import answer, given, hidden, make_course, run, skewgrade
from skewgrade.core.model import Limits, Settings
from skewgrade.sandbox import head_start, supervisor
from skewgrade.sandbox.job import Job, Kind, Step
from skewgrade.sandbox.launcher import NoConfinement
from skewgrade.sandbox.pool import Pool


def job(*cells):
    return Job(tuple(Step(Kind.CELL, code) for code in cells), {}, Settings(), Limits())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    setup = given("setup", "import wave\nimport skewgrade")
    cells = [setup, answer("x", "x = 1"), hidden("t", "import netrc\nassert x")]
    skewgrade(root := make_course(tmp_path_factory.mktemp("course"), cells), "build")
    return root


@pytest.fixture
def course(built, monkeypatch, tmp_path):
    monkeypatch.chdir(built)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return built


def test_it_has_what_the_given_cells_import_and_confines_as_any_other(course):
    loaded = "import sys; print([name for name in ('wave', 'netrc') if name in sys.modules])"
    peek = f"open('{course}/source/small/small.ipynb')"
    with head_start.launcher_for("small") as launcher, Pool(Limits(), [course], launcher) as pool:
        first, second = pool.run(job(loaded, peek), [], confined=True)
    assert first.outputs[0]["text"] == "['wave']\n"
    assert second.error.startswith("PermissionError")


def test_it_confines_nothing_before_it_knows_what_is_private(course):
    with head_start.launcher_for("small") as launcher, pytest.raises(NoConfinement):
        supervisor.run(launcher, job("1"), confined=True)


@pytest.mark.parametrize("lab", ["small", "unknown", "../..", "x" * 300, None])
def test_one_that_is_not_needed_leaves_nothing_behind(course, tmp_path, lab):
    before = set(psutil.Process().children())
    with head_start.launcher_for(lab):
        (server,) = set(psutil.Process().children()) - before
    assert not server.is_running()
    assert list(tmp_path.iterdir()) == []


def test_a_machine_that_cannot_start_one_is_no_fault_yet(course, monkeypatch):
    monkeypatch.delattr(os, "fork")
    with head_start.launcher_for("small") as launcher:
        assert launcher is None


def test_it_does_not_wait_for_nbgrader(tmp_path):
    code = "import sys, skewgrade.cli, skewgrade.sandbox.head_start; print(*sys.modules)"
    assert "nbgrader" not in run(tmp_path, sys.executable, "-c", code).stdout.split()
