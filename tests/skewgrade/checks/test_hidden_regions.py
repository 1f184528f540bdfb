import pytest

from skewgrade.checks.hidden_regions import find_probes

IMPORT = "from skewgrade import check, reference\n"


def test_only_first_arguments_are_taken():
    source = f"%time x = 1\n{IMPORT}secret = 3\ncheck(d['k'], secret)\ncheck(f(\n  2), 4, rtol=1)"
    assert find_probes(source, "%time x = 1") == ("d['k']", "f(2)")


def test_somebody_elses_check_is_a_plain_test():
    assert find_probes("from helpers import check\ncheck(x, 1)", "") == ()


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        (f"{IMPORT}for x in xs:\n    check(x, 1)", "outside any loop"),
        (f"{IMPORT}check(x, 1)\nprint('done')", "last statement"),
        (f"{IMPORT}assert y == 2\ncheck(x, 1)", "never see a student's answer"),
        (f"{IMPORT}check(answer=x, expected=1)", "first argument"),
        ("import skewgrade\nskewgrade.check(x, 1)", "from skewgrade import"),
    ],
)
def test_what_the_two_routes_would_mark_differently_is_refused(region, cause):
    with pytest.raises(ValueError, match=cause):
        find_probes(region, "")
