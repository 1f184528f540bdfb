import math
import subprocess
import sys

import pytest
from sklearn import metrics as sk

from skewgrade import reference
from skewgrade.core.errors import SkewgradeError
from skewgrade.reference import cross_validate

SUBSAMPLE = "weka.filters.supervised.instance.SpreadSubsample -M 1"


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("SEED", "FOLDS", "DATASET"):
        monkeypatch.delenv(f"SKEWLAB_{name}", raising=False)


def figures(*values):
    return pytest.approx(values, abs=5e-7, nan_ok=True)


def test_the_figures_of_j48():
    r = cross_validate("J48")
    assert r.matrix == [[10881, 42], [118, 142]]
    assert (100 * r.accuracy, 100 * r.recall) == figures(98.569257, 54.615385)
    assert (r.precision, r.specificity, r.npv) == figures(0.771739, 0.996155, 0.989272)
    assert (r.f1, r.f_beta(2), r.kappa) == figures(0.639640, 0.580065, 0.632559)
    assert (r.pr_area, r.roc_area) == figures(0.513395, 0.840022)


def test_the_figures_of_zeror():
    r = cross_validate("ZeroR")
    assert r.matrix == [[10923, 0], [260, 0]]
    assert (100 * r.accuracy, r.recall, r.specificity) == figures(97.675042, 0, 1)
    assert (r.precision, r.f_measure, r.npv) == figures(math.nan, math.nan, 0.976750)
    assert (r.pr_area, r.roc_area, r.kappa) == figures(0.023245, 0.499904, 0)


def test_the_mistakes_of_evaluation():
    r = cross_validate("J48")
    assert r.on_training_data.matrix == [[10912, 11], [87, 173]]
    assert r.other_class.matrix == [[142, 118], [42, 10881]]
    assert r.other_class.pr_area > 0.98
    others = r.other_seeds(lambda other: other.matrix, seeds=(1, 2, 42))
    assert list(others.values) == [[[10887, 36], [124, 136]], [[10885, 38], [124, 136]]]


def test_the_predictions_are_those_behind_the_figures():
    r = cross_validate("J48")
    assert sk.roc_auc_score(*r.predictions) == pytest.approx(r.roc_area)
    assert sk.average_precision_score(*r.predictions) == pytest.approx(r.pr_area)
    assert r.brier == pytest.approx(r.evaluation.root_mean_squared_error**2)
    assert r.at_threshold(0.5001).matrix == r.matrix


def test_the_environment_sets_seed_and_folds(monkeypatch):
    assert cross_validate("J48") is cross_validate("J48", seed=1)
    monkeypatch.setenv("SKEWLAB_SEED", "2")
    assert cross_validate("J48").tp == 136
    monkeypatch.setenv("SKEWLAB_FOLDS", "3")
    assert cross_validate("ZeroR").roc_area != cross_validate("ZeroR", folds=10).roc_area
    monkeypatch.setenv("SKEWLAB_SEED", "two")
    with pytest.raises(SkewgradeError, match="SKEWLAB_SEED"):
        cross_validate("J48")


@pytest.mark.parametrize(
    "command",
    [
        [f'weka.classifiers.meta.FilteredClassifier -F "{SUBSAMPLE}"'],
        ["FilteredClassifier", ["-F", SUBSAMPLE, "-W", "weka.classifiers.trees.J48"]],
        ["FilteredClassifier", f'-F "{SUBSAMPLE}"'],
    ],
)
def test_a_nested_command_line(command):
    assert cross_validate(*command).matrix == [[9879, 1044], [38, 222]]


def test_a_prefilter_sees_all_the_data():
    leaky = cross_validate("J48", prefilter="Resample -B 1 -Z 100")
    assert leaky.matrix == [[5478, 113], [148, 5443]]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("J84", {}, "no classifier called 'J84'"),
        ("", {}, "no classifier called"),
        ("java.lang.String", {}, "no classifier called"),
        ("J48 -nonsense", {}, "nonsense"),
        ("J48", {"folds": 1}, "folds"),
        ("J48", {"prefilter": "SMOTE"}, "no filter called 'SMOTE'"),
    ],
)
def test_a_bad_command_names_its_cause(name, options, cause):
    with pytest.raises(SkewgradeError, match=cause):
        cross_validate(name, **options)


def test_modules_and_java_load_on_demand(tmp_path, monkeypatch):
    code = "from skewgrade import reference; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jpype", "numpy"} & set(loaded)
    (tmp_path / "fraud.py").write_text("RATE = 0.01")
    monkeypatch.setattr(reference, "__path__", [*reference.__path__, str(tmp_path)])
    assert reference.fraud.RATE == 0.01
    assert not hasattr(reference, "nothing")
