import pytest

from notebooks import exported, make_course, skewgrade
from refusal import without_landlock

LAB = "lab1-evaluation"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Run inside a real course, on a machine that cannot confine."""
    root = make_course(tmp_path_factory.mktemp("real"))
    return root, skewgrade(root, "demo", "--lab", LAB, preexec_fn=without_landlock).stdout


def test_it_grades_a_class_and_says_where_to_look(demo):
    root, printed = demo
    rows = exported(root / "demo", LAB)
    assert len(rows) == 12
    assert len({row["score"] for row in rows.values()}) > 3
    assert all(student in printed for student in rows)
    assert f"{root}/demo/feedback/<student>/{LAB}" in printed
    assert printed.split()[-1] == str(next(root.glob("demo/reports/*.html")))
    assert {path.name for path in root.iterdir()} == {"demo", "source", "nbgrader_config.py"}


def test_it_never_replaces_a_folder_that_holds_real_work(demo):
    root, _ = demo
    assert "is in use" in skewgrade(root, "demo", ".", ok=False).stderr
    (root / "demo/submitted/s1").mkdir()
    assert "submissions of your own" in skewgrade(root, "demo", ok=False).stderr
    assert (root / "demo/gradebook.db").exists()
