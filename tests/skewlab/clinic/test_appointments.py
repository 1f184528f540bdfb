"""The simulated appointments, their generator and the lab's random draws."""

from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skewlab.clinic import data, simulate
from skewlab.errors import SkewlabError

TRAIN, _ = data.split(data.load("rare"))


def test_the_shipped_files_are_what_the_generator_writes(tmp_path):
    simulate.write(tmp_path)
    for name in data.NAMES:
        shipped = files("skewlab.clinic") / f"{name}.csv"
        assert (tmp_path / f"{name}.csv").read_text() == shipped.read_text()


def test_another_seed_gives_other_appointments():
    assert not simulate.simulate(1)["rare"].equals(data.load("rare"))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("balanced", [(2800, 1437), (1200, 616)]), ("rare", [(1514, 151), (649, 65)])],
)
def test_the_sets_have_the_published_sizes(name, sizes):
    parts = data.split(data.load(name))
    assert [(len(part), part["no_show"].sum()) for part in parts] == sizes
    assert all(list(part.index) == list(range(len(part))) for part in parts)


def test_the_rare_set_has_every_kept_appointment_and_some_no_shows():
    balanced, rare = (data.load(name).value_counts() for name in data.NAMES)
    left_out = balanced.sub(rare, fill_value=0)
    assert (left_out >= 0).all()
    assert (left_out.xs(0, level="no_show") == 0).all()


def test_an_unknown_set_is_refused_by_name():
    with pytest.raises(SkewlabError, match=r"'Rare'.*'balanced' or 'rare'"):
        data.load("Rare")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(2, 10), st.integers(0, 2**70))
def test_a_draw_is_even_and_repeatable(folds, seed):
    drawn = data.draw(TRAIN, folds, seed)
    assert drawn.equals(data.draw(TRAIN, folds, seed))
    assert drawn.drop(columns=["fold", "ticket"]).equals(TRAIN)
    assert sorted(drawn["ticket"]) == list(range(1, len(TRAIN) + 1))
    other = data.draw(TRAIN, folds, seed + 1)
    assert not any(drawn[column].equals(other[column]) for column in ("fold", "ticket"))
    for _, rows in drawn.groupby("no_show"):
        sizes = rows["fold"].value_counts()
        assert sorted(sizes.index) == list(range(folds))
        assert sizes.max() - sizes.min() <= 1
