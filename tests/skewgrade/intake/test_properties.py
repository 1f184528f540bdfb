import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edits import ANSWERS, Paper, edited, harmless, load_lab, passed, sources
from notebooks import exported, make_course, skewgrade

QUICK = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return load_lab(tmp_path_factory.mktemp("course"))


@settings(QUICK, max_examples=300)
@given(harmless)
def test_harmless_edits_keep_every_answer_in_its_place(lab, tmp_path, plan):
    submission = edited(lab, plan).read(tmp_path)
    assert passed(submission) == {"test-recall", "test-rates"}
    assert {name: sources(submission)[name] for name in ANSWERS} == ANSWERS


@pytest.mark.parametrize(
    ("steps", "stripped"),
    [
        ([("move", "ask-why", 10), ("beside", "why", 15), ("move", "why", 16)], ""),
        (
            [
                ("delete", "test-recall", 2),
                ("move", "why", 1),
                ("beside", "why", 11),
                ("move", "why", 19),
            ],
            "",
        ),
        (
            [("move", "why", 2), ("forget", "why", 15), ("beside", "why", 9), ("move", "why", 6)],
            "metadata",
        ),
        ([("change", "setup", 13), ("copy", "setup", 4)], "metadata"),
    ],
)
def test_rare_mixes_of_edits_are_mended_or_go_to_a_person(lab, tmp_path, steps, stripped):
    submission = edited(lab, (steps, stripped, False)).read(tmp_path)
    assert passed(submission) == {"test-recall", "test-rates"}
    assert sources(submission)["why"] == ANSWERS["why"] or submission.status == "review"


def test_harmless_edits_keep_the_mark_through_the_real_commands(lab, tmp_path):
    make_course(tmp_path)
    plans = []

    @settings(QUICK, max_examples=40)
    @given(harmless)
    def gather(plan):
        plans.append(plan)

    gather()
    for number, plan in enumerate(plans):
        edited(lab, plan).save(tmp_path / f"submitted/s{number:02}/small")
    skewgrade(tmp_path, "grade", "small")
    rows = exported(tmp_path).values()
    assert [float(row["score"]) for row in rows] == [5] * len(plans)
    assert {"graded", "repaired"} <= {row["status"] for row in rows}


def _places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(QUICK, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 10_000), any_json), min_size=1, max_size=12))
def test_any_value_anywhere_in_the_json_gets_a_status(lab, tmp_path, damage):
    paper = Paper(lab)
    places = list(_places(paper.json))
    for place, value in damage:
        holder, key = places[place % len(places)]
        holder[key] = value
    submission = paper.read(tmp_path)
    for work in submission.notebooks:
        assert tuple(cell.master for cell in work.cells if cell.master) == work.master.cells
        assert len({cell.id for cell in work.cells}) == len(work.cells)
        json.dumps([cell.source for cell in work.cells], ensure_ascii=False).encode()
    assert submission.notebooks or (submission.status == "unreadable" and submission.notes)
