"""Downloads from Canvas and Moodle, for a simulated class."""

import io
import stat
import zipfile

import pytest

from edits import Paper
from notebooks import make_course, skewgrade
from skewgrade import intake
from skewgrade.collect import download, shelf
from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.lab import master
from skewgrade.model import Student

STUDENTS = [
    Student("s01", "Fírst", "One", lms_user_id="11"),
    Student("s02", "Same", "Name", lms_user_id="12"),
    Student("s03", "Same", "Name", lms_user_id="13"),
    Student("s04", "No", "Number"),
]
MOODLE = "Fírst One_11_assignsubmission_file"


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tree(root):
    return {str(p.relative_to(root)): p.read_text() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def course(tmp_path):
    return Course.open(make_course(tmp_path / "course", config="c.Limits.file_mb = 1", plain=False))


@pytest.fixture
def collect(course, tmp_path):
    def run(files):
        (tmp_path / "a.zip").write_bytes(zipped(files))
        report = download.collect(course, "small", tmp_path / "a.zip", STUDENTS)
        return tree(course.root / "submitted"), "\n".join(report.remarks)

    return run


def test_canvas(collect):
    files, remarks = collect(
        {
            "onefirst_11_900_small-2.ipynb": "a",
            "onefirst_11_901_12_13_data.csv": "b",
            "namesame_LATE_13_902_mine.ipynb": "c",
            "numberno_14_text.html": "d",
            "onefirst_99_903_small.ipynb": "a namesake's",
            "anon_Zx3a1_904_small.ipynb": "anonymous",
            "__MACOSX/._onefirst_11_900_small-2.ipynb": "",
        }
    )
    assert files == {
        "s01/small/small.ipynb": "a",
        "s01/small/12_13_data.csv": "b",
        "s03/small/mine.ipynb": "c",
        "s04/small/text.html": "d",
    }
    for expected in ("onefirst_99_903", "anon_Zx3a1", "name alone: s04", "how much: s03"):
        assert expected in remarks


@pytest.mark.parametrize("wrapper", ["", "Course-Lab 1-77/"])
@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(collect, wrapper, joint):
    files, remarks = collect({f"{wrapper}{MOODLE}{joint}small.ipynb": "a"})
    assert (files, remarks) == ({"s01/small/small.ipynb": "a"}, "")


def test_moodles_new_numbers_are_matched_by_name_only_where_that_is_clear(collect):
    names = ["First One_71", "Same Name_72", "No Number_74", "No Number_75"]
    files, remarks = collect({f"{name}_assignsubmission_file/small.ipynb": name for name in names})
    assert files == {"s01/small/small.ipynb": "First One_71"}
    assert "s02 or s03" in remarks
    assert remarks.count("more than one sender could be s04") == 2


def test_an_unpacked_folder_named_by_ids(course, tmp_path):
    (tmp_path / "in/S01").mkdir(parents=True)
    (tmp_path / "in/S01/small.ipynb").write_text("a")
    (tmp_path / "in/s02.ipynb").write_text("b")
    (tmp_path / "in/S01/link").symlink_to(tmp_path / "in/s02.ipynb")
    download.collect(course, "small", tmp_path / "in", STUDENTS)
    assert tree(course.root / "submitted") == {
        "s01/small/small.ipynb": "a",
        "s01/small/not_collected.txt": "link is not a regular file.",
        "s02/small/s02.ipynb": "b",
    }


def test_paths_stay_in_the_folder_and_sizes_are_bounded(collect, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    inner = {
        "lab/small.ipynb": "a",
        "../../s02/small/small.ipynb": "b",
        f"{tmp_path}/absolute": "c",
        "..\\..\\up": "d",
        "lab": "a file where a folder is",
        "big": "0" * (2**20 + 1),
        "n" * 300: "",
        "timestamp.txt": "2000-01-01 00:00:00 UTC",
        link: str(tmp_path),
    }
    files, remarks = collect({f"{MOODLE}/work.zip": zipped(inner), f"{MOODLE}/../../x": "e"})
    assert set(files) == {"s01/small/lab/small.ipynb", "s01/small/not_collected.txt"}
    assert remarks.count("left out") == 8
    assert {path.name for path in tmp_path.iterdir()} == {"a.zip", "course"}


def test_a_notebook_that_was_left_out_is_unreadable_and_not_missing(course, collect):
    collect({f"{MOODLE}/small.ipynb": "0" * (2**20 + 1)})
    folder = course.folder("submitted", "small", "s01")
    submission = intake.read(master.load(course, "small"), "s01", folder, course.limits)
    assert submission.status == "unreadable"
    assert "limit of 1 MB" in submission.notes[0]


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_replaced_submission_is_kept(course, collect, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(shelf, "_swap", lambda *folders: False)
    collect({f"{MOODLE}/old.ipynb": "first"})
    (course.root / "submitted/s01/small/old.ipynb").write_text("mended")
    assert collect({f"{MOODLE}/old.ipynb": "first"})[0] == {"s01/small/old.ipynb": "mended"}
    assert collect({f"{MOODLE}/new.ipynb": "second"})[0] == {"s01/small/new.ipynb": "second"}
    assert list(tree(shelf.earlier_folder(course, "small") / "s01").values()) == ["mended"]


def test_refusals(course, collect, tmp_path):
    with pytest.raises(SkewgradeError, match=r"(?s)could be matched.*notes\.txt"):
        collect({"notes.txt": ""})
    (tmp_path / "a.zip").write_bytes(zipped({"a": "b"})[:-9])
    with pytest.raises(SkewgradeError, match="cut short"):
        download.collect(course, "small", tmp_path / "a.zip", STUDENTS)
    with pytest.raises(SkewgradeError, match="skewgrade roster"):
        download.collect(course, "small", tmp_path / "a.zip", [])


def test_from_the_class_list_to_a_submission(course):
    root, lab = course.root, master.load(course, "small")
    (root / "list.csv").write_text('Student,ID,SIS Login ID\n"One, First",11,s01')
    Paper(lab).save(root / "download", "onefirst_11_900_small.ipynb")
    skewgrade(root, "roster", "list.csv")
    assert "1 new" in skewgrade(root, "collect", "small", "download").stdout
    assert intake.read(lab, "s01", root / "submitted/s01/small", course.limits).status == "graded"
