"""A replayed cross-validation must be indistinguishable from a computed one."""

import pytest

from classroom import filled, grade, hand_in, release
from notebooks import answer, given, hidden, make_course

SETUP = """
import skewlab
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.core.dataset import Instances
data = Instances.copy_instances(skewlab.load_data(), 900, 600)
clf, evl, rnd, folds = Classifier("weka.classifiers.trees.J48"), Evaluation(data), Random(1), 3
alias, computed = evl.jobject, []
"""
# Counts the calls that reach Weka, by watching the library's own function.
RUN = """
import sys
real = getattr(Evaluation.crossvalidate_model, "__wrapped__", None)
sys.setprofile(lambda frame, *_: real and frame.f_code is real.__code__ and computed.append(1))
evl.crossvalidate_model(clf, data, folds, rnd)
sys.setprofile(None)
"""
STATE = "(evl.summary(), str(list(map(str, alias.predictions()))), rnd.next_int())"
# Each changes an input of the given cell, in place. The answer does the same work as a student's
# own code, which is never replayed, and so tells what the given cell should have got.
CHANGES = {
    "nothing": "pass",
    "value": "data.get_instance(0).set_value(0, 99.0)",
    "weight": "data.get_instance(0).weight = 50",
    "options": "clf.options = ['-M', '30']",
    "generator": "rnd.next_int()",
    "folds": "folds = 4",
    "evaluation": "evl.crossvalidate_model(clf, data, 2, Random(5))",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cells = [
        given("setup", SETUP),
        given("run", RUN),
        answer("same", "same = True"),
        hidden("test-same", "assert same is True"),
        hidden("test-replayed", "assert same and not computed", points=10),
    ]
    root = make_course(tmp_path_factory.mktemp("replay"), cells)
    for student, change in CHANGES.items():
        again = (
            f"got, calls = {STATE}, computed\n{SETUP}\n{change}\n"
            "evl.crossvalidate_model(clf, data, folds, rnd)\n"
            f"same, computed = got == {STATE}, calls"
        )
        hand_in(root, student, filled(release(root), {"same": again}, after={"setup": change}))
    return {result.student.id: result for result in grade(root).results}


@pytest.mark.parametrize("change", CHANGES)
def test_it_is_replayed_only_when_every_input_is_unchanged(results, change):
    same, replayed = results[change].marks
    assert same.score == 1
    at_first = replayed.score and not results[change].notes  # A retry undoes the change.
    assert bool(at_first) == (change == "nothing")
