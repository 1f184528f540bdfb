"""Folds that are trained side by side leave exactly what Weka's own loop leaves."""

import pytest

from skewgrade.core import cores
from skewgrade.core.model import Limits, Settings
from skewgrade.sandbox.job import Job, Kind, Step
from skewgrade.sandbox.pool import Pool
from skewgrade.sandbox.shortcuts.shelf import Known

LIBRARIES = ["weka", "weka.classifiers", "skewlab.java"]
SETUP = """
import hashlib, os, skewlab
from weka.classifiers import Classifier, CostMatrix, Evaluation
from weka.core.classes import Random, split_options
from weka.core.dataset import Instances
from skewgrade.sandbox.weka import jvm, shortcut

data = Instances.copy_instances(skewlab.load_data(), 900, 600)
model, evl, rnd, folds = "trees.J48", Evaluation(data), Random(1), 10

finished, real = [], shortcut.cross_validated
shortcut.cross_validated = lambda *java: (real(*java), finished.append(1))[0]
"""
CALL = """
name, *options = split_options(model)
clf = Classifier(f"weka.classifiers.{name}", options=options)
evl.crossvalidate_model(clf, data, folds, rnd)
"""
LEFT = """
for each in (evl, rnd, clf, data):  # A classifier may hold the path of its folder.
    print(hashlib.sha256(jvm.serialised(each).replace(os.getcwdb(), b"")).hexdigest())
"""
FILTERED = "model = 'meta.FilteredClassifier -F weka.filters.supervised.instance.%s'"


@pytest.fixture(scope="module")
def pool():
    with Pool(Limits(), []) as pool:
        yield pool


@pytest.fixture
def compare(pool, monkeypatch):
    """Gives the call's error, and how many calls were carried through side by side."""
    monkeypatch.setattr(cores, "allowed", lambda: 4)

    def compare(change, is_long=True):
        steps = tuple(
            Step(Kind.CELL, c) for c in (SETUP, change, CALL, LEFT, "print(len(finished))")
        )
        plain, ours = (
            pool.run(Job(steps, {}, Settings(), Limits(), **how), LIBRARIES, True)
            for how in ({}, {"is_long": is_long, "known": Known({}, {})})
        )
        assert [cell.error for cell in ours] == [cell.error for cell in plain]
        assert not any(plain[position].error for position in (0, 1, 3))
        assert ours[3] == plain[3]
        return ours[2].error, int(ours[4].outputs[0]["text"])

    return compare


@pytest.mark.parametrize(
    "change",
    [
        "",
        "model, rnd, folds = 'functions.Logistic', Random(42), 3",
        "model = 'trees.RandomForest -I 5'",
        "model = 'meta.CostSensitiveClassifier -cost-matrix \"[0 1; 9 0]\"'",
        FILTERED % "Resample",
        FILTERED % "ClassBalancer",
        "model, folds = 'rules.ZeroR', 600",
        "data.get_instance(9).weight = 2.5; data.get_instance(8).set_missing(6)",
        "data.class_index = 0; model, evl = 'trees.REPTree', Evaluation(data)",
        "evl = Evaluation(data, CostMatrix.parse_matlab('[0 1; 9 0]'))",
        "evl.jobject.crossValidateModel(Classifier().jobject, data.jobject, 2, rnd.jobject)",
    ],
)
def test_the_evaluation_and_the_generator_end_as_wekas_own_do(compare, change):
    assert compare(change) == ("", 1)


@pytest.mark.parametrize(
    "change", ["folds = 1", "folds = 0", "folds = 2.0", "data.class_index = 0"]
)
def test_a_call_that_fails_does_so_in_wekas_words(compare, change):
    error, finished = compare(change)
    assert error
    assert not finished


def test_a_lab_with_a_jar_and_a_short_job_keep_to_one_thread(compare):
    assert compare("open('own.jar', 'w').close()") == ("", 0)
    assert compare("", is_long=False) == ("", 0)
