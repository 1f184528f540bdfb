"""Getting started on other machines than ours."""

import os
import subprocess
import sys
import tomllib
import venv
from types import SimpleNamespace

import psutil
import pytest

from notebooks import REPO
from skewgrade.core.errors import SkewgradeError
from skewgrade.sandbox.launcher import Launcher
from skewgrade.sandbox.worker.confine import Confinement


def test_every_file_names_the_same_python():
    required = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]["requires-python"]
    assert f"- python{required}" in (REPO / "environment.yml").read_text()
    for name in ("Makefile", ".ci/run", "README.md", "docs/platforms.md", "docs/students.md"):
        assert f"Python {required.removeprefix('>=')}" in (REPO / name).read_text(), name


def make_venv(folder, **variables):
    command = ["make", "-f", REPO / "Makefile", "venv", f"PYTHON={sys.executable}"]
    env = os.environ | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_make_names_debians_missing_package_and_recovers_once_it_is_there(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)  # What a failed attempt leaves: no pip.
    (tmp_path / "debian").mkdir()
    (tmp_path / "debian/ensurepip.py").write_text("raise ModuleNotFoundError")
    refused = make_venv(tmp_path, PYTHONPATH=str(tmp_path / "debian"))
    assert refused.returncode
    assert "apt install python3-venv" in refused.stderr
    assert make_venv(tmp_path).returncode == 0
    subprocess.run([tmp_path / ".venv/bin/python", "-m", "pip", "--version"], check=True)


def test_a_python_on_a_simulated_windows_drive_is_refused_with_the_remedy(monkeypatch):
    drive = SimpleNamespace(mountpoint=sys.prefix, opts="rw,aname=drvfs;path=C:\\;uid=1000")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [drive])
    with pytest.raises(OSError, match=r"is on the Windows drive .* your Linux home"):
        Confinement([], [])


def test_a_system_that_cannot_fork_is_sent_to_wsl(monkeypatch):
    monkeypatch.delattr(os, "fork")
    with pytest.raises(SkewgradeError, match="WSL 2"):
        Launcher()
