"""As a property: only a recorded pass earns anything."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notebooks import answer, hidden, make_course
from skewgrade.checks.check import check, recording
from skewgrade.core.course import Course
from skewgrade.core.model import CellRun, Work
from skewgrade.grading.answer_key import AnswerKey
from skewgrade.grading.endings import Ending
from skewgrade.grading.marks import mark
from skewgrade.lab import master

SECRET = "the-hidden-call"
PASS = (list(Ending()),)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)
runs = st.builds(
    CellRun,
    outputs=st.just(({"output_type": "execute_result", "data": {"text/plain": "2"}},)),
    error=st.sampled_from(["", "AssertionError", f"ValueError: {SECRET}", SECRET]),
    places=st.lists(st.tuples(st.just("x"), st.integers()), max_size=2).map(tuple),
    values=st.lists(data | st.just(list(Ending())), max_size=2).map(tuple),
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    cells = [
        answer("x", "x = 0.31415"),
        hidden("checked", "from skewgrade import check\ncheck(x, 0.31415)", points=2),
        hidden("asserted", "assert x", points=2),
    ]
    course = Course.open(make_course(tmp_path_factory.mktemp("marks"), cells))
    with recording() as expected:
        check(None, 0.31415)
    return Work.of(master.load(course, "small").notebooks[0], solved=True), AnswerKey(
        {"checked": expected}, {}, {}, []
    )


@settings(derandomize=True, deadline=None)
@given(run=st.dictionaries(st.sampled_from(["checked", "asserted"]), runs))
def test_whatever_a_process_sends_back(lab, run):
    work, key = lab
    marks = mark(work, run, run, key)
    asserted = run.get("asserted")
    passed = asserted is not None and not asserted.error and asserted.values == PASS
    assert marks["asserted"].score == (2 if passed else 0)
    assert marks["checked"].score == 0
    assert marks["checked"].hints
    assert SECRET not in str([result.hints for result in marks.values()])
