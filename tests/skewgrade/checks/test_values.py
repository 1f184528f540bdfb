import json
import math
import subprocess
import sys
from collections import UserList, namedtuple
from decimal import Decimal
from fractions import Fraction

import jpype
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skewlab
from skewgrade.checks.values import MOST_VALUES, plain

NAN, OVERSIZE = {"number": "nan"}, {"oversize": True}


def spelt(value):
    """As text, in which True, 1 and 1.0 differ."""
    return json.dumps(value, allow_nan=False)


class AlwaysEqual:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 0.5


class LyingFloat(AlwaysEqual, float):
    pass


class Disguised:
    __class__ = float


class Endless(UserList):
    def __len__(self):
        return 2

    def __iter__(self):
        while True:
            yield 1


class Broken(UserList):
    def __len__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (np.float32(0.25), 0.25),
        (np.float64(0.25), 0.25),
        (np.longdouble(0.25), 0.25),
        (np.uint8(3), 3),
        (np.array(2.5), 2.5),
        (np.True_, True),
        (np.str_("a"), "a"),
        (Fraction(1, 4), 0.25),
        (Decimal("0.25"), 0.25),
        (math.nan, NAN),
        (pd.NA, NAN),
        (-np.inf, {"number": "-inf"}),
        (10**30, 10**30),
        (range(2), [0, 1]),
        (namedtuple("Pair", "a b")(1, 2), [1, 2]),
        ({"a": 1}.keys(), ["a"]),
        (np.eye(2, dtype=bool), [[True, False], [False, True]]),
        (np.array([[1, 2]]).view(np.matrix), [[1, 2]]),
        (pd.Index([1, 2]), [1, 2]),
        (pd.Categorical(["a"]), ["a"]),
        ({"b", "a"}, {"set": ["a", "b"]}),
        ({"number": "nan"}, {"dict": [["number"], ["nan"]]}),
        (pd.Series({"a": np.nan}), {"series": [["a"], [NAN]]}),
        (pd.DataFrame({"n": [1], "p": [0.5]}), {"table": [[0], ["n", "p"], [[1, 0.5]]]}),
        (LyingFloat(0.25), 0.25),
        (AlwaysEqual(), {"other": "AlwaysEqual"}),
        (Disguised(), {"other": "Disguised"}),
        ([Broken(), 1], [{"other": "Broken"}, 1]),
        (Endless(), [1, 1]),
        (1j, {"other": "complex"}),
        (b"1", {"other": "bytes"}),
        (iter([1]), {"other": "list_iterator"}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_becomes_its_true_data(value, data):
    assert spelt(plain(value)) == spelt(data)


def test_java_values_count_like_python_ones():
    skewlab.start_weka()
    java = jpype.JClass
    values = [
        [jpype.JBoolean(True), java("java.lang.Boolean")(False), java("java.lang.String")("a")],
        [jpype.JInt(3), java("java.lang.Long")(3), jpype.JFloat(0.5), jpype.JDouble(math.nan)],
        [java("java.lang.Double")(0.5), java("java.math.BigDecimal")("0.5")],
        jpype.JDouble[:, :]([[1, 2]]),
        java("java.util.ArrayList")([1]),
        java("java.util.HashMap")({"a": 1}),
    ]
    data = [[True, False, "a"], [3, 3, 0.5, NAN], [0.5, 0.5], [[1.0, 2.0]], [1]]
    assert spelt(plain(values)) == spelt([*data, {"dict": [["a"], [1]]}])


def test_too_much_is_cut_out_and_leaves_the_other_keys():
    huge = [range(10**12), np.broadcast_to(0, (10**6, 10**6)), "x" * 10**7, 10**5000]
    answer = dict(enumerate([*huge, np.empty((10**9, 0)), 0.5]))
    assert plain(answer)["dict"][1] == [*[OVERSIZE] * 5, 0.5]


def test_cycles_depth_and_shared_parts_are_bounded():
    loop = [1]
    loop.append(loop)
    assert plain(loop) == [1, OVERSIZE]
    assert plain([[[1]]], nesting=2) == [[OVERSIZE]]
    doubling = [0]
    for _ in range(30):
        doubling = [doubling, doubling]
    assert len(spelt(plain(doubling))) < 25 * MOST_VALUES


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text() | st.binary() | st.decimals(),
        lambda inner: st.lists(inner) | st.dictionaries(st.floats() | st.text(), inner),
        max_leaves=10,
    )
)
def test_anything_survives_strict_json(value):
    assert json.loads(spelt(plain(value))) == plain(value)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        (
            "values",
            {"skewgrade.reference.metrics", "skewgrade.reference", "skewgrade.checks.compare"},
        ),
        ("compare", set()),
    ],
)
def test_importing_loads_no_formula_and_no_heavy_library(module, unwanted):
    code = f"import sys, skewgrade.checks.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "jpype", *unwanted} & set(loaded)
