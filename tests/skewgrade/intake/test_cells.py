"""What intake makes of each thing that can happen to a notebook's cells."""

import pytest
from nbformat import v4

from edits import ANSWERS, GIVEN, Paper, load_lab, own, own_cells, passed, sources
from notebooks import answer, given, hidden, small_lab, text, written
from skewgrade.core.course import Course
from skewgrade.core.model import Status
from skewgrade.intake.notebook_file import Cell
from skewgrade.lab import master

TESTS = {"test-recall", "test-rates"}
WRONG = "recall = TP / (TP + FP)"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return load_lab(tmp_path_factory.mktemp("course"))


@pytest.fixture
def paper(lab):
    return Paper(lab)


@pytest.fixture
def earns(paper, tmp_path):
    """Read the paper, and check that it earns everything, with this status and this note."""

    def check(status, note=""):
        submission = paper.read(tmp_path)
        assert submission.status == status, submission.notes
        assert note in " ".join(submission.notes)
        assert bool(submission.notes) == (status != Status.GRADED)
        assert passed(submission) == TESTS
        assert sources(submission)["why"] == ANSWERS["why"]
        cells = [cell for cell in submission.notebooks[0].cells if cell.master]
        assert tuple(cell.master for cell in cells) == paper.lab.notebooks[0].cells
        assert all(cell.cell_type == cell.master.cell_type for cell in cells)
        assert all(c.source == c.master.source for c in cells if not c.master.is_students)
        return submission

    return check


def test_own_cells_keep_their_place_and_are_no_repair(paper, earns):
    paper.before("title", own("import math"))
    paper.after("test-recall", own("My notes", "markdown"), own(""), own("recall = 0"))
    order = [cell.id for cell in earns("graded").notebooks[0].cells]
    assert order[0] == "own-1"
    assert order[5:9] == ["test-recall", "own-2", "own-3", "ask-rates"]


def test_an_untouched_release_is_graded_as_blank(lab, tmp_path):
    submission = Paper(lab, {}).read(tmp_path)
    assert (submission.status, submission.notes) == ("graded", ())
    assert all(cell.is_untouched for cell in submission.notebooks[0].cells)


def test_colab_keeps_ids_in_the_metadata(paper, earns):
    paper.json.update(nbformat_minor=0, metadata={"colab": {}, "kernelspec": {"name": "x"}})
    for cell in paper.cells:
        cell["metadata"]["id"] = cell.pop("id")
        cell["source"] = (cell["source"] + "\n" * (cell is paper["setup"])).splitlines(True)
    earns("graded")


def test_nbformat_3(paper, earns):
    for cell in paper.cells:
        del cell["id"]
        if cell["cell_type"] == "code":
            cell["input"] = cell.pop("source")
    paper.json = {"nbformat": 3, "worksheets": [{"cells": paper.cells}]}
    earns("graded")


@pytest.mark.parametrize("name", [*GIVEN, *ANSWERS])
def test_an_identical_copy_counts_once(paper, earns, name):
    paper.after(name, paper.copy(name))
    assert own_cells(earns("repaired", "Copied")) == []


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_blank_copy_loses_to_a_worked_one(lab, paper, earns, name, side):
    getattr(paper, side)(name, Paper(lab, {}).copy(name))
    assert own_cells(earns("repaired", name)) == []


def test_of_two_worked_copies_the_lower_counts(paper, earns):
    paper.before("recall", paper.copy("recall", source=WRONG))
    assert own_cells(earns("repaired", "the last counts: recall")) == [WRONG]


def test_a_differing_copy_below_the_test_is_doubted(paper, earns):
    paper.cells.append(paper.copy("recall", source=WRONG))
    earns("review", "below its test")


def test_a_copy_of_one_answer_can_hold_the_next(paper, earns):
    paper.after("rates", paper.copy("recall", source=ANSWERS["rates"]))
    paper["rates"]["source"] = ""
    assert sources(earns("repaired"))["rates"] == ANSWERS["rates"]


def test_an_edited_copy_of_a_given_cell_is_the_students_own(paper, earns):
    paper.before("recall", paper.copy("setup", source="import numpy as np\n\nTP, P = 31, 50"))
    paper["recall"]["source"] = "recall = TP / P"
    earns("repaired")


def test_a_copy_that_undoes_the_students_changes_still_runs(paper, earns):
    paper.before("ask-recall", own("TP = 0"), paper.copy("setup"))
    earns("repaired")


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize("name", ["setup", *ANSWERS])
def test_a_split_cell(paper, earns, name, metadata):
    top, bottom = paper[name]["source"].split("\n", 1)
    paper[name]["source"] = top
    half = paper.copy(name, source=bottom.lstrip())
    paper.after(name, half if metadata or name == "why" else {**half, "metadata": {}})
    submission = earns("repaired" if metadata or name in ("setup", "why") else "graded")
    assert name != "setup" or own_cells(submission) == []


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    "pair",
    [
        ("recall", "test-recall"),
        ("test-recall", "recall"),
        ("rates", "test-rates"),
        ("ask-why", "why"),
        ("why", "ask-why"),
        ("recall", "ask-recall"),
        ("ask-recall", "recall"),
    ],
)
def test_merged_cells(paper, earns, pair, stripped):
    paper.merge(*pair)
    if stripped:
        paper.strip(ids=True)
    assert sources(earns("repaired"))["recall"] == ANSWERS["recall"]


def test_all_code_in_one_cell(paper, earns):
    for name in ("recall", "test-recall", "rates", "test-rates"):
        paper.merge("setup", name)
    earns("repaired")


def test_a_template_that_is_put_back_does_not_undo_a_merged_answer(tmp_path):
    cells = small_lab()
    cells[6].source = "rates = None\n" + cells[6].source
    paper = Paper(load_lab(tmp_path, cells))
    paper.merge("recall", "rates")
    assert passed(paper.read(tmp_path / "s01")) == TESTS


@pytest.mark.parametrize("name", GIVEN)
def test_a_deleted_given_cell_is_put_back(paper, earns, name):
    paper.delete(name)
    earns("repaired", "put back")


def test_the_answer_cells_alone_are_enough(paper, earns):
    for name in GIVEN:
        paper.delete(name)
    earns("repaired", "put back")


def test_a_test_above_its_answer(paper, earns):
    paper.before("recall", paper.delete("test-recall"))
    earns("repaired", "Moved")


def test_an_own_cell_after_a_moved_cell_still_precedes_the_answer_that_needs_it(paper, earns):
    paper["recall"]["source"] = "recall = share(TP)"
    helpers = own("P = TP + FN"), own("def share(n):\n    return n / P")
    paper.cells += [paper.delete("setup"), *helpers, paper.delete("recall")]
    earns("repaired", "Moved")


def test_an_answer_that_was_moved_below_one_that_it_builds_on(paper, earns):
    paper["recall"]["source"] = "recall = 1 - rates['fnr']"
    paper.cells += [paper.delete("recall"), paper.delete("test-recall")]
    earns("repaired", "Moved")


def test_an_own_cell_follows_the_deleted_cell_that_it_needs(paper, earns):
    paper.after("setup", own("P = TP + FN"))
    paper["recall"]["source"] = "recall = TP / P"
    paper.delete("setup")
    earns("repaired")


@pytest.mark.parametrize("stripped", [False, True])
def test_added_lines_work_and_changed_lines_do_not(paper, earns, stripped):
    source = paper["setup"]["source"].replace("31,", "99,").replace("as np", "as np, math")
    paper["setup"]["source"] = f"{source}\nP = TP + FN"
    paper["recall"]["source"] = "recall = TP / math.fsum([P])"
    if stripped:
        paper.strip(ids=True)
    assert own_cells(earns("repaired", "Edited")) == ["import numpy as np, math\nP = TP + FN"]


@pytest.mark.parametrize("layout", ["{answer}\n{test}", "{test}\n{answer}", "{answer}"])
def test_an_answer_typed_in_its_test(lab, paper, earns, layout):
    test = paper["test-recall"]
    test["source"] = layout.format(answer=ANSWERS["recall"], test=test["source"])
    paper["recall"]["source"] = Paper(lab, {})["recall"]["source"]
    assert sources(earns("repaired", "found in another cell"))["recall"] == ANSWERS["recall"]


@pytest.mark.parametrize("glue", ["\n\n", " "])
def test_a_written_answer_typed_in_its_question(lab, paper, earns, glue):
    paper["ask-why"]["source"] += glue + ANSWERS["why"]
    paper["why"]["source"] = Paper(lab, {})["why"]["source"]
    earns("repaired", "found in another cell")


@pytest.mark.parametrize("template", ["untouched", "deleted"])
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_in_a_new_cell(lab, paper, earns, name, side, template):
    getattr(paper, side)(name, own(ANSWERS[name], paper[name]["cell_type"]))
    paper[name]["source"] = Paper(lab, {})[name]["source"]
    if template == "deleted":
        paper.delete(name)
    assert sources(earns("repaired", name))[name] == ANSWERS[name]


def test_an_answer_far_from_its_place_is_doubted(paper, earns):
    paper.cells.append(own(paper["recall"]["source"]))
    paper["recall"]["source"] = ""
    earns("review", "not certain")


def test_scratch_work_beside_an_untouched_answer_is_not_an_answer(lab, tmp_path):
    paper = Paper(lab, {})
    paper.after("recall", own("print(TP)"))
    submission = paper.read(tmp_path)
    assert (submission.status, own_cells(submission)) == ("graded", ["print(TP)"])


@pytest.mark.parametrize("kind", ["markdown", "raw", None, 7])
def test_a_cell_of_another_type(paper, earns, kind):
    paper["recall"].update(cell_type=kind, source=f"```python\n{ANSWERS['recall']}\n```")
    del paper["recall"]["outputs"]
    paper["setup"]["cell_type"] = kind
    paper["why"]["cell_type"] = "code"
    earns("repaired", "type of cell")


@pytest.mark.parametrize("ids", [False, True])
def test_lost_metadata(paper, earns, ids):
    paper.before("recall", own("scratch = 1"))
    paper.after("recall", own("print(recall)"))
    paper.strip(ids)
    submission = earns("repaired", "metadata")
    assert own_cells(submission) == ["scratch = 1", "print(recall)"]


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        {"grade_id": "cell-99"},
        {"schema_version": 1},
        {"points": 99},
        {"grade_id": [], "points": {}},
    ],
)
def test_damaged_metadata(paper, earns, damage, ids):
    for cell in paper.cells:
        cell["metadata"].get("nbgrader", {}).update(damage)
        if not ids:
            del cell["id"]
    earns("repaired", "metadata")


@pytest.mark.parametrize("ids", [False, True])
def test_swapped_metadata(paper, earns, ids):
    for one, other in [("recall", "rates"), ("test-recall", "test-rates")]:
        paper[one]["metadata"], paper[other]["metadata"] = (
            paper[other]["metadata"],
            paper[one]["metadata"],
        )
    for cell in () if ids else paper.cells:
        del cell["id"]
    assert sources(earns("repaired", "metadata"))["recall"] == ANSWERS["recall"]


def test_written_answers_with_nothing_to_tell_them_apart_are_doubted(tmp_path):
    cells = [*small_lab(), text("ask-how", "How would you mend it?"), written("how", "So.", "Any.")]
    paper = Paper(load_lab(tmp_path, cells), {**ANSWERS, "why": "Because.", "how": "Thus."})
    paper.delete("ask-how")
    paper.strip(ids=True)
    submission = paper.read(tmp_path / "s01")
    assert submission.status == "review"
    assert (sources(submission)["why"], sources(submission)["how"]) == ("Because.", "Thus.")


def test_text_that_cannot_be_read_is_doubted(paper, earns):
    paper.cells += [None, {"cell_type": "code", "source": 5}]
    earns("review", "damaged")


def test_lone_surrogates_and_odd_attachments_do_not_pass(paper, earns):
    paper.cells.append(own("# \ud800"))
    paper["why"]["attachments"] = {"a.png": {"image/png": ["QQ", "=="], "text/html": "<b>"}, "b": 1}
    submission = earns("graded")
    assert own_cells(submission) == ["# ?"]
    assert submission.notebooks[0].cells[-2].attachments == {"a.png": {"image/png": "QQ=="}}


def test_the_checksum_is_nbgraders(lab):
    for cell in lab.notebooks[0].cells:
        if cell.grade_id:
            grading = dict(cell.metadata["nbgrader"])
            grading.update({"points": float(grading["points"])} if "points" in grading else {})
            handed_in = Cell(cell.cell_type, cell.source, grading=grading)
            assert handed_in.checksum_fits(cell.source)
            assert not handed_in.checksum_fits(cell.source + " ")


def test_filling_in_an_unlocked_header_is_no_repair(tmp_path):
    header = v4.new_code_cell('NAME = ""\nCOLLABORATORS = ""', id="header")
    paper = Paper(load_lab(tmp_path, [header, *small_lab()]))
    paper["header"]["source"] = 'NAME = "s01"\nCOLLABORATORS = ""'
    submission = paper.read(tmp_path / "s01")
    assert (submission.notes, own_cells(submission)) == ((), ['NAME = "s01"'])


def test_an_answer_may_repeat_a_given_cell(lab, tmp_path):
    repeat = Paper(lab)["setup"]["source"]
    assert sources(Paper(lab, {"recall": repeat}).read(tmp_path))["recall"] == repeat


def _changed_master():
    cells = small_lab()
    cells[0] = text("title", "# Tallies\n\nAn introduction that was written anew.")
    cells[1] = given("setup", "import numpy as np\n\nTP, FP, FN = 30, 12, 20\nTN = 938")
    cells[3] = answer("recall", "recall = TP / (TP + FN)")
    cells[3].source = "# Use TP and FN.\n" + cells[3].source
    cells[4] = hidden("test-recall", cells[4].source.split("TESTS\n")[1].split("\n###")[0], 5)
    cells[9].metadata.nbgrader.points = 4
    del cells[7], cells[5]
    return [*cells, text("more", "One more."), hidden("test-more", "assert recall")]


@pytest.mark.parametrize("answers", [ANSWERS, {}])
def test_the_instructors_changes_are_not_the_students(lab, tmp_path, answers):
    later = load_lab(tmp_path, _changed_master())
    submission = Paper(lab, answers).read(tmp_path / "s01", later)
    assert (submission.status, submission.notes, own_cells(submission)) == ("graded", (), [])
    assert passed(submission) == ({"test-recall"} if answers else set())
    assert answers or all(cell.is_untouched for cell in submission.notebooks[0].cells)


def test_checksums_alone_tell_an_old_release_from_an_edit(lab, tmp_path):
    """A lab that plain nbgrader released has no list of its cells."""
    cells = small_lab()
    cells[1] = given("setup", "import numpy as np\n\nTP, FP, FN, TN = 1, 2, 3, 4")
    cells[2] = text("ask-recall", "Now compute `recall`, the share of positives that were found.")
    del cells[7]
    paper = Paper(lab)
    paper.json["metadata"] = {}
    submission = paper.read(tmp_path / "s01", load_lab(tmp_path, cells))
    assert (submission.status, submission.notes, own_cells(submission)) == ("graded", (), [])


def _without_ids(root, cells):
    """Other people's notebooks: given cells without metadata, in a format without ids."""
    for cell in cells:
        if cell.id == "setup":
            cell.metadata = {}
    lab = load_lab(root, cells)
    path = root / "source/small/small.ipynb"
    notebook = v4.reads(path.read_text())
    notebook.nbformat_minor = 4
    for cell in notebook.cells:
        del cell["id"]
    path.write_text(v4.writes(notebook))
    return master.load(Course.open(root), lab.name)


@pytest.mark.parametrize("ids", [False, True])
def test_a_master_without_ids_gains_a_cell(tmp_path, ids):
    first = _without_ids(tmp_path / "a", small_lab())
    later = _without_ids(tmp_path / "b", [text("a", "New."), text("b", "Too."), *small_lab()])
    answers = {c.id: ANSWERS[c.grade_id] for c in first.notebooks[0].cells if c.is_students}
    paper = Paper(first, answers)
    for cell in () if ids else paper.cells:
        del cell["id"]
    assert paper.read(tmp_path / "s01").notes == ()
    submission = paper.read(tmp_path / "s01", later)
    assert (submission.notes, own_cells(submission), len(passed(submission))) == ((), [], 2)
