"""What markers do, as requests to the page's session, and what the gradebook then holds."""

import json
from datetime import datetime
from itertools import count

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from gradebooks import (
    by_hand,
    command,
    course_and_lab,
    graded,
    nbgraders,
    results,
    save,
    start_afresh,
)
from notebooks import small_lab, text, written
from skewgrade.core.errors import Refused
from skewgrade.gradebook import open_book
from skewgrade.pages import feedback
from skewgrade.pages.marking.session import MarkingSession

SCHEME = """- 1 point: names the base rate of the rare class as the cause. Do not accept "luck".
- 1 point: says that a classifier which flags nothing at all scores well too.

Be generous to anybody who writes in a second language, and look for the idea."""
ASKED = text("ask-why", "### Question 7: accuracy\n\nWhy does it mislead?")
CELLS = [*small_lab()[:-2], ASKED, written("why", "The majority class swamps it.", SCHEME)]
ANSWERS = {"s01": "Rarity of it.", "s02": "Rarity of it.", "s03": "Luck.", "s04": "Rarity, or so."}
_ids = count()


class Marker:
    def __init__(self, session, name):
        self.session, self.name, self.view = session, name, {"page": "question"}
        self.send()

    def send(self, action=None, request=None, names=False, **view):
        asked = {
            "id": request or next(_ids),
            "tab": self.name,
            "action": action,
            "shows_names": names,
        }
        self.reply = self.session.answer(
            self.name, asked | {"view": view if "page" in view else self.view | view}
        )
        self.view, self.page = self.reply["view"], BeautifulSoup(self.reply["html"], "html.parser")
        return self

    def words(self, selector):
        return [" ".join(each.get_text(" ").split()) for each in self.page.select(selector)]

    def open(self, answer):
        for _ in range(9):
            if self.words("#answer .answer") == [answer]:
                return self
            self.send(move="forward")
        raise AssertionError(f"{answer} was never shown")

    def action(self, *positions, comment="", **more):
        data = self.page.select_one("#mark")
        boxes = [int(box["value"]) for box in self.page.select("[type=checkbox][name=item]")]
        ticks = {
            "items": [boxes[at] for at in positions],
            "is_full": False,
            "adjustment": "",
        } | more
        students = json.loads(data["data-students"])
        return json.loads(data["data-mark"]) | {
            "students": students,
            "ticks": ticks,
            "comment": comment,
        }

    def mark(self, *positions, **more):
        return self.send(self.action(*positions, **more), move="open")

    def submit(self, do, at=0, **fields):
        form = self.page.select(f"form[data-do={do}]")[at]
        typed = {e["name"]: e.get("value", e.text) for e in form.select("input, textarea")}
        return self.send({"do": do} | typed | fields)


def begin(root, config=""):
    course, lab = course_and_lab(root, CELLS, config)
    save(course, lab, *(graded(lab, student, why=why) for student, why in ANSWERS.items()))
    return course, lab, MarkingSession(course, "small")


@pytest.fixture
def marking(tmp_path):
    course, lab, session = begin(tmp_path)
    return course, lab, Marker(session, "first")


def marks(course, lab):
    """Ours, after checking that nbgrader has the same."""
    found = {s: each.marks[-1].manual for s, each in results(course, lab).items()}
    with nbgraders(course) as book:
        for student, mark in found.items():
            grade = book.find_grade("why", "small", "small", student)
            assert (grade.manual_score, grade.needs_manual_grade) == (mark, mark is None)
    return list(found.values())


def test_equal_answers_are_marked_once_alike_ones_follow_and_names_are_hidden(marking):
    course, lab, marker = marking
    assert marker.words(".item b") == ["+1", "+1"] and "Question 7 0/4" in marker.words(
        "nav button"
    )
    assert (
        "swamps" in marker.words("#brief")[0]
        and "Why does it mislead?" in marker.words("#brief")[0]
    )
    assert marks(course, lab) == [None] * 4
    shown = []
    while marker.view["group"]:
        assert "s0" not in marker.reply["html"]
        shown += marker.words("#answer .answer")
        marker.mark(*range(shown[-1].count("Rarity")))
    assert shown[0] == "Luck." and len(shown) == 3
    assert marks(course, lab) == [1, 1, 0, 1]
    assert marker.words("#means tr")[1] == "first 4 0.75"
    assert "s03" in marker.open("Luck.").send(names=True).words("#whose")[0]


def test_marks_follow_their_items_and_each_change_can_be_undone(marking):
    course, lab, marker = marking
    marker.open("Rarity of it.").mark(0, adjustment="0,25").open("Luck.").mark(0, 1, is_full=True)
    marker.open("Rarity, or so.").mark(0, 1)
    marker.submit("item", points="0.5", why="Too easy")
    assert marks(course, lab) == [0.75, 0.75, 2, 1.5]
    marker.submit("item", 1, remove="yes")
    assert marks(course, lab) == [0.75, 0.75, 2, 0.5]
    marker.submit("item", -1, text="Too long.", points="-0.5").open("Luck.").mark(
        0, 1, is_full=True
    )
    assert marks(course, lab) == [0.75, 0.75, 1.5, 0.5]
    assert (
        "first" in (entry := marker.send(page="history").words("#history > div")[3])
        and "Too easy" in entry
    )
    for _ in range(4):
        marker.send({"do": "undo"})
    assert marks(course, lab) == [1.25, 1.25, 2, 2]
    for _ in range(3):
        marker.send({"do": "undo"})
    assert marks(course, lab) == [None] * 4
    with pytest.raises(Refused, match="no such change"):
        marker.send({"do": "undo"})


def test_two_markers_get_different_answers_and_neither_overwrites_the_other(marking):
    course, lab, first = marking
    second, third, fourth = (Marker(first.session, name) for name in ("second", "third", "fourth"))
    assert len({each.view["group"] for each in (first, second, third)} - {None}) == 3
    assert "with other markers" in fourth.words("#finished")[0]
    late = first.action(0)
    second.send(first.action(0, 1))
    with pytest.raises(Refused, match="somebody else"):
        first.send(late)
    assert marks(course, lab) == [None, None, 2, None]


def test_a_request_that_comes_twice_is_carried_out_once(marking):
    course, lab, marker = marking
    action = marker.action(0)
    marker.send(action, "once").send({"do": "undo"}).send(action, "once")
    assert marks(course, lab) == [None] * 4


def test_a_mark_for_an_answer_that_has_changed_is_set_aside_and_returns_with_it(marking):
    course, lab, marker = marking
    save(course, lab, graded(lab, "s03", why="New."))
    assert "set aside" in marker.mark(0, comment="Nearly.").reply["warning"]
    assert marks(course, lab)[2] is None
    marker.open("New.").submit("item", points="0.5")
    save(course, lab, graded(lab, "s03", why="Luck."))
    result = results(course, lab)["s03"]
    assert (result.marks[-1].manual, result.comments) == (0.5, {("small", "why"): "Nearly."})


def test_a_mark_from_elsewhere_stands_and_has_no_items(marking):
    course, lab, marker = marking
    marker.open("Rarity of it.").mark(0)
    by_hand(course, "s02", "why", manual_score=2)
    marker.submit("item", points="0.5")
    assert marks(course, lab)[:2] == [0.5, 2]
    assert results(course, lab)["s02"].marks[-1].reasons == ()
    marker.open("Rarity of it.").mark(1)
    assert marks(course, lab)[:2] == [1, 2]


@pytest.mark.parametrize("adjustment", ["30", "-1", "1/2", "nan", "100%", "1e1"])
def test_a_mark_that_cannot_be_is_refused(marking, adjustment):
    course, lab, marker = marking
    with pytest.raises(Refused, match="Not saved"):
        marker.mark(adjustment=adjustment)
    assert marks(course, lab) == [None] * 4


def test_feedback_has_the_items_that_applied_and_no_more_of_the_scheme(marking):
    course, lab, marker = marking
    feedback.write_autograded(course, lab, graded(lab, "s03", why="Luck."))
    marker.mark(0, comment="One line.\nAnother.")
    marker.session.tidy()
    page = (course.root / "feedback/s03/small/small.html").read_text()
    assert "Names the base rate of the rare class as the cause." in page and "Question 7" in page
    assert "One line.<br>" in page and "Your notebook" in page
    assert not any(secret in page for secret in ("flags nothing", "accept", "generous", "swamps"))
    assert list(course.state.glob("backups/*marks*"))


def test_the_late_penalty_and_the_workbook_agree(tmp_path):
    course, lab, session = begin(tmp_path, "c.LatePolicy.percent_per_day = 10")
    with open_book(course) as book:
        book.set_due(lab, datetime(2027, 1, 1))
    save(course, lab, graded(lab, "s03", why="Luck.", at=datetime(2027, 1, 1, 5)))
    Marker(session, "first").mark(0, 1)
    with nbgraders(course) as book:
        assert book.find_submission("small", "s03").late_submission_penalty == pytest.approx(0.7)
    assert "s03,graded,6.3,7" in command(course, "export", "small").stdout
    assert "3 await" in command(course, "marks", "export", "small").stdout


def test_work_under_review_is_overridden_with_a_reason_and_accepted(marking):
    course, lab, marker = marking
    work = graded(lab, "s03", "review", notes=["Stopped the answer 'rates'."], why="Luck.")
    save(course, lab, work)
    feedback.write_autograded(course, lab, work)
    assert len(marker.send(page="review").words("#waiting > div")) == 1
    marker.send(page="student", student="S03")
    assert "rates" in marker.page.select_one(".cause").find_previous_sibling().text
    with pytest.raises(Refused, match="reason"):
        marker.submit("override", points="1")
    marker.submit("override", points="1", why="A regrade.").submit("accept")
    result = results(course, lab)["s03"]
    assert (result.status, result.score, result.students_notes) == ("graded", 4, ())
    marker.send({"do": "undo"})
    assert results(course, lab)["s03"].status == "review"
    save(course, lab, graded(lab, "s03", "review", why="Another."))
    with pytest.raises(Refused, match="graded anew"):
        marker.submit("accept")


def test_unreadable_work_is_read_as_text_and_marked_as_a_whole(marking):
    course, lab, marker = marking
    save(course, lab, graded(lab, "s05", "unreadable", notes=["It is cut short."]))
    assert "cut short" in marker.send(page="review").words("#waiting")[0]
    marker.send(page="student", student="s05")
    assert marker.words("pre") == [(course.root / "submitted/s05/small/work.txt").read_text()]
    marker.submit("whole", points="6", why="Read by eye.")
    assert (results(course, lab)["s05"].score, results(course, lab)["s05"].held) == (6, "")
    assert marker.send(page="review").words("#waiting") == ["There is none."]


STEPS = st.one_of(
    st.tuples(
        st.just("mark"), st.sampled_from(sorted({*ANSWERS.values()})), st.sets(st.integers(0, 1))
    ),
    st.tuples(st.just("price"), st.integers(0, 1), st.sampled_from([-1, 0, 0.5, 2])),
    st.tuples(st.just("regrade")),
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@given(st.lists(STEPS, min_size=3, max_size=6))
@settings(derandomize=True, deadline=None, max_examples=10)
def test_a_mark_is_always_its_items_at_todays_prices_and_undoing_all_leaves_none(root, steps):
    start_afresh(course_and_lab(root, CELLS)[0])
    course, lab, session = begin(root)
    marker, prices, ticked = Marker(session, "first"), [1, 1], {}
    for step, *values in steps:
        if step == "mark":
            ticked[values[0]] = values[1]
            marker.open(values[0]).mark(*values[1])
        elif step == "price":
            prices[values[0]] = values[1]
            marker.submit("item", values[0], points=str(values[1]))
        else:
            save(course, lab, *(graded(lab, student, why=why) for student, why in ANSWERS.items()))
        chosen = [ticked.get(answer) for answer in ANSWERS.values()]
        wanted = [c if c is None else min(2, max(0, sum(prices[at] for at in c))) for c in chosen]
        assert marks(course, lab) == wanted
    with pytest.raises(Refused, match="no such change"):
        for _ in range(len(steps) + 1):
            marker.send({"do": "undo"})
    assert marks(course, lab) == [None] * 4
