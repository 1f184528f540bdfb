import pytest

from skewgrade.reference import rebalancing as ref


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("SEED", "FOLDS", "DATASET"):
        monkeypatch.delenv(f"SKEWLAB_{name}", raising=False)


def test_a_filter_leaves_the_test_rows_alone():
    assert ref.filtered(ref.J48, ref.UNDERSAMPLE).matrix == [[9879, 1044], [38, 222]]


def test_costs_move_the_threshold_unless_told_to_reweight():
    costs = {"false_positive": 1, "false_negative": 10}
    moved = ref.cost_sensitive(ref.J48, **costs)
    assert moved.matrix == [[10824, 99], [104, 156]]
    assert ref.cost_sensitive(ref.J48, **costs, reweight=True).matrix != moved.matrix


def test_the_seeds_begin_at_the_labs_own(monkeypatch):
    monkeypatch.setenv("SKEWLAB_SEED", "2")
    runs = ref.undersampled_by_seed(ref.J48, 2)
    assert {seed: run.trial.seed for seed, run in runs.items()} == {2: 2, 3: 3}
    assert runs[2].matrix != runs[3].matrix


def test_a_table_has_a_row_for_each_matrix():
    runs = ref.from_matrices({"a": [[5, 1], [3, 1]], "b": [[2, 6], [0, 2]]})
    table = ref.columns(runs, {"recall": lambda run: run.recall, "fp": lambda run: run.fp})
    assert {name: column.to_dict() for name, column in table.items()} == {
        "recall": {"a": 0.25, "b": 1},
        "fp": {"a": 1, "b": 6},
    }
