import arff
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skewlab import SkewlabError
from skewlab.data.arrange import arrange


def table(kind, *classes):
    rows = "".join(f"{label},{row},1\n" for row, label in enumerate(classes))
    return f"@relation t\n@attribute y {kind}\n@attribute x real\n@attribute id real\n@data\n{rows}"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from("ab"), max_size=20), st.permutations("abc"))
def test_rows_keep_their_order_and_the_rare_class_comes_second(more, declared):
    classes = ["a", "b", *more]
    found = arff.loads(arrange(table("{" + ",".join(declared) + "}", *classes), "y", ["id"]))
    assert found["data"] == [[row, label] for row, label in enumerate(classes)]
    common, rare = found["attributes"][-1][1]
    assert classes.count(common) >= classes.count(rare) > 0


@pytest.mark.parametrize(
    ("text", "target", "cause"),
    [
        (table("{a,b,c}", *"abc"), "y", "has 3 classes"),
        (table("{a,b}", *"aa"), "y", "has 1 class"),
        (table("real", *"01"), "y", "not nominal"),
        (table("{a,b}", *"ab?"), "y", "no class in 1 of its rows"),
        (table("{a,b}", *"ab"), None, "no single class attribute"),
        (table("{a,b}", *"ab"), "y,x", "no single class attribute"),
        ("<html>Down for maintenance</html>", "y", "cannot be read as ARFF"),
    ],
)
def test_anything_but_two_classes_is_refused(text, target, cause):
    with pytest.raises(SkewlabError, match=cause):
        arrange(text, target)
