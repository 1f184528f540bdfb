"""A lab is proved before it is released."""

import pytest

from notebooks import answer, hidden, make_course, skewgrade

CHECK = "from skewgrade import check\n"
FAULTS = {
    "earns 0 of 1 in 'test-x'": [answer("x", "x = 1"), hidden("test-x", f"{CHECK}check(x, 2)")],
    "untouched release earns 1": [answer("x", "x = 1"), hidden("test-x", f"{CHECK}check(1, 1)")],
    "cannot be told from the right answer: Alike.": [
        answer("x", "x = 2 * 2"),
        hidden("test-x", f"{CHECK}check(x, 4, mistakes={{'Alike.': 2 + 2}})"),
    ],
    "cell 1 ('x') fails: ZeroDivisionError": [
        answer("x", "x = 1 / 0"),
        hidden("test-x", f"{CHECK}check(x, 1)"),
    ],
    "no name that a hidden region defines": [
        answer("f", "f = abs"),
        hidden("test-f", f"{CHECK}n = -3\ncheck(f(n), 3)"),
    ],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_lab_is_not_released(tmp_path, message):
    refusal = skewgrade(make_course(tmp_path, FAULTS[message]), "build", ok=False).stderr
    assert message in refusal
    assert "Traceback" not in refusal
    assert not (tmp_path / "release").exists()


def test_the_release_holds_the_labs_files_and_nothing_stale(tmp_path):
    root = make_course(tmp_path)
    for name in ("source/small/data/counts.csv", "release/small/old.csv"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text("1,2")
    skewgrade(root, "build", "small")
    files = {str(p.relative_to(root / "release")) for p in root.glob("release/**/*.*")}
    assert files == {"small/small.ipynb", "small/data/counts.csv"}


@pytest.mark.parametrize("command", ["build", "grade", "export"])
def test_a_wrong_lab_or_folder_gets_one_message(tmp_path, command):
    refusal = skewgrade(tmp_path, command, "small", ok=False).stderr
    assert "not a course folder" in refusal
    refusal += skewgrade(make_course(tmp_path), command, "smal", ok=False).stderr
    assert "no lab called 'smal'. This course has: small." in refusal
    assert len(refusal.splitlines()) == 2
