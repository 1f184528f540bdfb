"""Copies stand out, and what the release or the class shares does not."""

import random

import pytest

import copying
from skewgrade.grading import likeness
from skewgrade.grading.typed_numbers import is_typed

OWN = (
    "A lazy rule which never raises any alarm still looks clever on paper, since almost every "
    "spot on these films is a harmless speck of calcium."
)
CODE = """hits = 0
for truth, guess in zip(labels, scores >= 0.5):
    if truth == 1 and guess:
        hits = hits + 1
missed = [case for case in labels if case][hits:]
f2 = 5 * hits / (5 * hits + 4 * len(missed) + max(FP, 0))"""


def pairs(texts, release="", is_code=False):
    return list(likeness.pairs({"q": likeness.Answers(texts, release, is_code)}))


def honest(size, make=lambda draw: copying.prose("baseline", draw)):
    draw = random.Random(size)
    return {f"s{number}": make(draw) for number in range(size)}


@pytest.mark.parametrize("size", [0, 3, 40, 400])
@pytest.mark.parametrize("disguise", copying.DISGUISES)
def test_a_disguised_copy_is_the_first_pair(size, disguise):
    copy = copying.DISGUISES[disguise](OWN, random.Random(1))
    assert pairs(honest(size) | {"x": OWN, "y": copy})[:1] == [("x", "y")]


def test_code_is_seen_through_names_spacing_and_comments():
    copy = (
        CODE.replace("hits", "n")
        .replace("truth", "y")
        .replace(" + ", "+")
        .replace(":\n", ": # mine\n")
    )
    assert pairs(honest(40, copying.code) | {"x": CODE, "y": copy}, is_code=True)[:1] == [
        ("x", "y")
    ]


def test_the_release_and_what_many_share_are_no_evidence():
    assert ("x", "y") not in pairs(honest(40) | {"x": OWN, "y": OWN}, release=OWN)
    assert pairs(dict.fromkeys("abcdefghij", OWN)) == []
    assert (
        pairs({"x": "Yes, by flagging nothing.", "y": "Yes, by flagging nothing.", "z": ""}) == []
    )


def test_an_honest_class_raises_hardly_any_alarm():
    assert len(pairs(honest(300))) <= 1


def test_alike_answers_come_together():
    texts = [
        "red fox runs",
        "no idea",
        "blue whale swims deep",
        "the red fox runs fast",
        "a blue whale swims",
    ]
    order = likeness.in_order(texts)
    assert sorted(order) == list(range(5)) and likeness.in_order([]) == []
    assert abs(order.index(0) - order.index(3)) == abs(order.index(2) - order.index(4)) == 1


@pytest.mark.parametrize(
    ("source", "typed"),
    [
        ("r = 0.546", True),
        ("r = 142 / 260  # from the table", True),
        ("x = 0.546\nr = x", True),
        ("r['NPV'] = float(0.989)", True),
        ("r = {'a': 0.5, 'b': 12}", True),
        ("r = TP / 260", False),
        ("r = 0\nfor each in cases:\n    r += each", False),
        ("r = 0.5\nr = TP / (TP + FN)", False),
        ("beta = 2\nr = f(beta)", False),
        ("def r(x):\n    y = 2\n    return x * y", False),
        ("r = (", False),
    ],
)
def test_numbers_that_were_typed_in(source, typed):
    assert is_typed(source, "r = TP / (TP + FN)", {"r"}) == typed
    assert not is_typed(source, "r = 3", {"r"})


def test_a_program_of_usual_lines_is_a_copy_when_two_have_it_but_not_when_many_do():
    texts = honest(100, lambda draw: copying.code(draw, copying.PROGRAM))
    assert pairs(texts | {"x": texts["s1"]}, is_code=True)[:1] == [("s1", "x")]
    assert pairs(texts | {f"x{n}": texts["s1"] for n in range(30)}, is_code=True) == []
