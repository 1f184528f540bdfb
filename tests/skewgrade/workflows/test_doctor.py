import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from notebooks import make_course, skewgrade
from skewgrade.cli.setup import findings
from skewgrade.core.course import Course
from skewgrade.gradebook import open_book
from skewgrade.hub import health
from skewgrade.workflows import doctor


@pytest.fixture
def root(monkeypatch):
    """A private course in a folder that others can reach, which pytest's own is not."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(doctor.privacy, "PACKAGE", Path(folder, "skewgrade"))
        yield make_course(Path(folder).resolve())


@pytest.fixture
def quickly(monkeypatch):
    """Leaves out the two checks that start processes."""
    monkeypatch.setattr(doctor, "_java", lambda course: None)
    monkeypatch.setattr(doctor, "probe_confinement", lambda course: "")


def faults(root):
    found = findings(Course.open(root))
    return {name: f"{fault} {remedy}" for name, fault, remedy in found if fault}


def make_gradebook(root):
    with open_book(Course.open(root)):
        return root / "gradebook.db"


def test_a_sound_course_passes_every_check_and_is_left_as_it_was(root):
    before = sorted(root.rglob("*"))
    assert faults(root) == {}
    assert sorted(root.rglob("*")) == before


def test_the_command_names_each_fault_and_its_remedy_and_fails(root, monkeypatch):
    make_course(root, plain=True)
    monkeypatch.setenv("SKEWLAB_HEAP_MB", "lots")
    shown = skewgrade(root, "doctor", ok=False)
    assert re.search(r"FAULT  Settings: .*\n .*configure\(c\)", shown.stdout)
    assert "FAULT  Java: Weka does not start: SKEWLAB_HEAP_MB" in shown.stdout
    assert "ok     Gradebook" in shown.stdout
    assert shown.stderr == ""


@pytest.mark.parametrize(
    ("config", "name", "words"),
    [
        ("c.Autograde.exporter_class = 'nbconvert.NotebookExporter'", "Settings", "Autograde"),
        ("c.Limits.cell_seconds = -1", "Settings", "c.Limits.cell_seconds"),
        ("c.Course.labs = {'smal': {'seed': 2}}", "Settings", "'smal'"),
        ("c.Course.dataset = 38", "Data", "skewgrade build small"),
        ("c.Course.unconfined = True", "Confinement", "Remove c.Course.unconfined"),
    ],
)
def test_a_fault_in_the_settings(root, quickly, config, name, words):
    found = faults(make_course(root, config=config))
    assert list(found) == [name]
    assert words in found[name]


def test_a_machine_that_cannot_confine(root, quickly, monkeypatch):
    monkeypatch.setattr(doctor, "probe_confinement", lambda course: "it needs Linux")
    assert re.search("it needs Linux .* --unconfined", faults(root)["Confinement"])


def test_damaged_data_and_labs(root, quickly):
    make_course(root, config="c.Course.dataset = 38")
    (root / "source/small/openml-38.arff.gz").write_text("cut short")
    (root / "source/small/small.ipynb").write_text("{")
    found = faults(root)
    assert "openml-38.arff.gz is damaged" in found["Data"]
    assert "small.ipynb cannot be used" in found["Labs"]
    shutil.rmtree(root / "source")
    assert "no lab" in faults(root)["Labs"]


def test_a_damaged_gradebook(root, quickly):
    path = make_gradebook(root)
    assert faults(root) == {}
    sound = path.read_bytes()
    unused_page = sound[:28] + (len(sound) // 4096 + 1).to_bytes(4) + sound[32:] + bytes(4096)
    for damaged in (b"not a database" * 100, sound[: len(sound) // 2], unused_page):
        path.write_bytes(damaged)
        assert re.search("damaged.*backups", faults(root)["Gradebook"])
        assert path.read_bytes() == damaged


def test_an_old_gradebook(root, quickly):
    with closing(sqlite3.connect(make_gradebook(root))) as sql:
        sql.execute("ALTER TABLE student DROP COLUMN lms_user_id")
    assert "nbgrader db upgrade" in faults(root)["Gradebook"]


def test_an_open_course_is_closed_by_the_remedy(root, quickly):
    make_gradebook(root).chmod(0o644)
    for folder in (root, root / "source"):
        folder.chmod(0o755)
    found = faults(root)["Permissions"]
    assert f"{root}/gradebook.db, {root}/source." in found
    subprocess.run(re.search("`(.*)`", found)[1].split(), check=True)
    assert faults(root) == {}


def test_the_hubs_findings_are_passed_on(root, quickly, monkeypatch):
    found = [("Hub homes", "", "Set it up."), ("Hub proxy", "It is gone.", "Install it.")]
    monkeypatch.setattr(health, "examine", lambda course: iter(found))
    assert faults(root) == {"Hub proxy": "It is gone. Install it."}
