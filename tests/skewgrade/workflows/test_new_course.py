import stat
import subprocess

import pytest

from notebooks import REPO, skewgrade
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.workflows import new_course


def test_init_makes_a_private_course_with_every_lab(tmp_path):
    assert "cd 'new/my course'" in skewgrade(tmp_path, "init", "new/my course").stdout
    root = tmp_path / "new/my course"
    assert stat.S_IMODE(root.stat().st_mode) == 0o700
    assert "lab1-evaluation" in Course.open(root).labs()
    assert Course.open(root).labs() == Course.open(REPO).labs()


def test_a_new_repository_is_filled_and_ignores_students_work(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    tmp_path.chmod(0o755)
    new_course.create(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
    private = ["gradebook.db", ".skewgrade/x", "submitted/x", "autograded/x", "feedback/x"]
    asked = ["git", "check-ignore", *private, "autograded/README.md", "nbgrader_config.py"]
    assert subprocess.check_output(asked, cwd=tmp_path, text=True).split() == private


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "already holds notes"), ("notes", "is a file"), ("notes/x", "cannot be made")],
)
def test_nothing_is_overwritten(tmp_path, name, cause):
    tmp_path.chmod(0o755)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(SkewgradeError, match=cause):
        new_course.create(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_checkpoints_are_left_behind(tmp_path):
    for name in ("lab.ipynb", ".ipynb_checkpoints/lab.ipynb", "__pycache__/helper.pyc"):
        path = tmp_path / "source/lab" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    labs = [path.as_posix() for path in new_course.course_files(tmp_path) if "source" in path.parts]
    assert labs == ["source/lab/lab.ipynb"]
