import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from skewgrade import check, reference
from skewgrade.checks.check import recording
from skewgrade.checks.compare import Verdict, compare, confusable, score
from skewgrade.checks.values import plain

quick = settings(derandomize=True, deadline=None)
RATES = {"precision": 0.771739, "recall": 0.546154, "npv": 0.989272, "none": math.nan}
TABLE = pd.DataFrame({"recall": [0.585, 0.723], "f1": [0.691, 0.662]}, index=["rare", "tuned"])
SERIES = pd.Series([0.611, 0.655, 0.642], index=np.linspace(0.1, 0.3, 3))


def expecting(expected, **options):
    with recording() as expectations:
        check(None, expected, **options)
    return json.loads(json.dumps(expectations[0], allow_nan=False))


def judge(answer, expected, **options):
    return compare(json.loads(json.dumps(plain(answer))), expecting(expected, **options))


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (0.989272, [0.989, 0.9893, 0.9892725, np.float32(0.989)], [0.99, 0.9892, 0.989275, 1]),
        (0.580065, [0.58, 0.5801], [0.6, 0.581, 0.5799, -0.58, "0.58", [0.58], None]),
        (54.615385, [54.6, 54.62, 100 * round(0.54615385, 3)], [55, 54.61, 0.54615385]),
        (0.3125, [0.312, 0.313], [0.31, 0.314]),
        (-0.1235, [-0.123, -0.124], [0.123]),
        (0.99961, [1, 0.9996], [0.999, True]),
        (1, [1.0, np.int8(1)], [True, np.True_, 0.999, 1.001]),
        (0, [0.0, -0.0, 0.1 + 0.2 - 0.3], [1e-9, False, math.nan]),
        (2.345e-160, [2.35e-160], [0, 1e-159]),
        (1.7e308, [1.7e308], [-1.7e308, math.inf, 10**400]),
        (math.nan, [np.nan, np.float32("nan")], [0, None, "nan", math.inf]),
        (math.inf, [np.inf], [-math.inf, 1e308, math.nan]),
        (True, [np.True_], [1, False, "True"]),
        ("J48", [np.str_("J48")], ["j48", None]),
        (None, [None], [0, math.nan, object()]),
        ({1, 2}, [{2.0, 1}], [{1}, [1, 2], {1, 2, 3}]),
        ({}, [{}], [[], None]),
    ],
)
def test_what_counts_as_the_same_value(expected, right, wrong):
    assert [judge(answer, expected) for answer in right] == [Verdict(1)] * len(right)
    for answer in wrong:
        verdict = judge(answer, expected)
        assert verdict.share == 0, answer
        assert verdict.hints
        assert verdict.unexplained


@quick
@given(st.floats(1e-200, 1e200), st.integers(3, 17), st.sampled_from([1, -1]))
def test_any_rounding_to_three_digits_or_more_is_right_and_a_percent_off_is_not(size, digits, sign):
    value = sign * size
    assume(not value.is_integer() or size >= 2**53)
    assert judge(float(f"{value:.{digits}g}"), value).share == 1
    assert judge(value * 1.01, value).share == 0


@pytest.mark.parametrize("options", [{}, {"atol": 0.01}])
@pytest.mark.parametrize(
    ("count", "near"),
    [(10923, 10900), (10923.0, 10920), (np.int64(-1234), -1230), (10**7 + 1, 10**7), (999, 999.4)],
)
def test_a_whole_number_is_exact_by_default(count, near, options):
    for shape in (lambda n: n, lambda n: [[1, n]], lambda n: {"TN": n}):
        assert judge(shape(count / 49 * 49), shape(count), **options).share == 1
        assert judge(shape(near), shape(count), **options).share == 0


def test_the_tolerance_can_be_set():
    assert judge(0.55, 0.546154, rtol=0.01).share == 1
    assert judge(0.55, 0.546154, digits=2).share == 1
    assert judge(0.004, 0, atol=0.005).share == 1
    assert judge(10900, 10881, digits=3).share == 1
    assert judge(10900, 10881, rtol=0.01).share == 1
    assert judge(10900, 10881, digits=None).share == 0
    assert judge(10**20 + 1, 10**20, rtol=0, digits=None).share == 0


def test_each_key_earns_its_share():
    verdict = judge({"recall": 0.546, "none": np.nan, "npv": "0.989", "mine": object()}, RATES)
    assert verdict.share == 0.5
    assert verdict.hints == (
        "In your answer, key 'precision' is missing.",
        "In your answer, key 'npv' is text, but should be a number.",
    )
    assert judge(pd.Series(RATES), RATES).share == 1
    assert judge(list(RATES.values()), RATES).share == 0
    assert judge({"a": {"x": 1, "y": 0}, "b": 3}, {"a": {"x": 1, "y": 2}, "b": 3}).share == 0.75
    assert score(3, [verdict, Verdict(1)]) == 2.25


@pytest.mark.parametrize(
    "answer",
    [
        TABLE.iloc[::-1, ::-1],
        TABLE.T,
        TABLE.assign(mine=1),
        TABLE.reset_index(),
        TABLE.to_numpy(),
        pd.DataFrame(TABLE.to_numpy()),
        *(TABLE.to_dict(way) for way in ("dict", "list", "series", "index", "records")),
    ],
)
def test_any_form_of_a_table_is_right(answer):
    assert judge(answer, TABLE) == Verdict(1)


def test_any_form_of_a_series_or_array_is_right():
    noisy = dict(zip([0.1 + 0.2, 0.2, 0.1], SERIES[::-1], strict=True))
    for answer in (SERIES[::-1], noisy, SERIES.tolist(), SERIES.reset_index(drop=True)):
        assert judge(answer, SERIES) == Verdict(1)
    for answer in (SERIES, tuple(SERIES)):
        assert judge(answer, SERIES.to_numpy()) == Verdict(1)
        assert judge(answer, SERIES.reset_index(drop=True)) == Verdict(1)
    assert judge(TABLE, TABLE.to_numpy()) == Verdict(1)


def test_labels_decide_even_where_rows_and_columns_share_them():
    matrix = pd.DataFrame([[9, 1], [2, 5]])
    assert judge(matrix.iloc[::-1, ::-1], matrix).share == 1
    assert judge(matrix.to_dict(), matrix).share == 1
    assert judge(matrix.T, matrix).share == 0
    named = matrix.set_axis(["no", "yes"]).set_axis(["no", "yes"], axis=1)
    assert judge(named.T, named).share == 0
    assert judge(named.set_axis(["yes", "no"]), named).share == 0


@pytest.mark.parametrize(
    ("answer", "expected", "hint"),
    [
        (TABLE.replace(0.662, 0.5), TABLE, "In it, row 'tuned', column 'f1' is not right."),
        (TABLE[["recall"]], TABLE, "In it, row 'rare', column 'f1' is missing."),
        (TABLE[:1], TABLE, "In it, row 'tuned' is missing."),
        (TABLE, TABLE[:1], "it has too many rows."),
        (pd.concat([TABLE, TABLE]), TABLE, "it has the same row twice."),
        (0.5, TABLE, "it is a number, but should be a table."),
        (SERIES.replace(0.655, 0.5), SERIES, "In it, label 0.2 is not right."),
        (SERIES.set_axis([7, 8, 9]), SERIES, "In it, label 0.1 is missing."),
        ([0.611, 0.5, 0.642], SERIES.tolist(), "In it, position 1 is not right."),
        ([0.611], SERIES, "it has length 1, which is too short."),
        ([[0.611]], [0.611], "In it, position 0 is a list or array, but should be a number."),
        (len, 0.611, "it is a value of type builtin_function_or_method, but should be a number."),
    ],
)
def test_a_hint_says_where_and_gives_no_value(answer, expected, hint):
    verdict = judge(answer, expected, name="it")
    assert (verdict.share, verdict.hints[0]) == (0, hint)
    assert not re.search(r"0\.[5-7]\d", " ".join(verdict.hints))


def test_a_table_earns_in_part_when_a_dictionary_is_expected():
    for way in ("dict", "index"):
        assert judge(TABLE.replace(0.662, 0.5), TABLE.to_dict(way)).share == 0.75


def test_a_long_wrong_array_gets_a_short_hint():
    verdict = judge(np.zeros(11183), np.ones(11183))
    assert len(verdict.hints) == 5
    assert "11183 places" in verdict.hints[-1]


def test_a_declared_mistake_gets_its_hint_and_two_that_coincide_get_both():
    options = {"mistakes": {"A": 0.771739, "B": lambda: 0.77174, "C": 0.9}, "hint": "Look again."}
    assert judge(0.772, 0.546154, **options) == Verdict(0, ("A", "B"), ("A", "B"))
    assert judge(0.1 + 0.2, 0.546154, **options) == Verdict(
        0, ("Your answer is not right.", "Look again."), (), ("0.3",)
    )


def test_a_mistake_in_some_keys_explains_only_those():
    mistakes = {"Zero": {"none": 0}, "Swapped": {"precision": 0.546154, "recall": 0.771739}}
    verdict = judge({**RATES, "none": 0, "precision": 0.546154}, RATES, mistakes=mistakes)
    assert verdict == Verdict(
        0.5,
        ("Zero", "In your answer, key 'precision' is not right."),
        ("Zero",),
        ("key 'precision': 0.546154",),
    )


def test_any_of_drops_the_candidates_that_are_right():
    mistakes = {"Seed": reference.any_of({"recall": each} for each in (RATES["recall"], 0.523))}
    assert confusable(expecting(RATES, mistakes=mistakes)) == []
    assert judge({**RATES, "recall": 0.523}, RATES, mistakes=mistakes).mistakes == ("Seed",)
    assert judge({**RATES, "npv": 0.1}, RATES, mistakes=mistakes).mistakes == ()


def test_a_mistake_that_loses_nothing_is_confusable():
    assert confusable(expecting(0.580065, mistakes={"Same": 0.58, "Other": 0.64})) == ["Same"]
    mistakes = {"Same": {"npv": 0.989}, "Half": {"npv": 0.989, "none": 0}, "Typo": {"NPV": 0}}
    assert confusable(expecting(RATES, mistakes=mistakes)) == ["Same", "Typo"]
    assert confusable(expecting(TABLE, mistakes={"Turned": TABLE.T, "Cut": TABLE[:1]})) == [
        "Turned"
    ]


TAGS = st.sampled_from(["number", "set", "dict", "series", "table", "other", "oversize"])
LEAVES = st.sampled_from([None, True, "nan", "recall", "rare", "\ud800", 10**400, 0, 1])
ANY_JSON = st.recursive(
    LEAVES | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(TAGS, inner, max_size=2)
        | st.builds(lambda tag, a, b: {tag: [[a], [b]]}, TAGS, inner, inner)
        | st.builds(lambda a, b, c: {"table": [[a], [b], [[c]]]}, inner, inner, inner)
    ),
    max_leaves=8,
)
EXPECTATIONS = [
    expecting(value, mistakes={"Mistake": {"recall": 1}})
    for value in (0.546154, RATES, TABLE, SERIES, [[3, 4]], {7, 8}, TABLE.to_dict())
]


@settings(quick, max_examples=400)
@given(ANY_JSON)
def test_no_json_makes_it_raise_or_earns_the_mark(answer):
    for expectation in EXPECTATIONS:
        verdict = compare(answer, expectation)
        assert 0 <= verdict.share < 1
        assert all(len(text.encode()) < 300 for text in verdict.hints + verdict.unexplained)


def test_json_past_the_limits_is_refused():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    for answer in (deep, [0] * 10**6, {"table": [[0] * 10**5, [0] * 10**5, [[0] * 10**5] * 10**5]}):
        assert "too large" in compare(answer, EXPECTATIONS[0]).hints[0]
