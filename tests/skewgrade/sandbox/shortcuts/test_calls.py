"""A call is served only when all its inputs are the same, and then nothing tells it apart."""

import pytest

from skewgrade.core.model import Limits, Settings
from skewgrade.sandbox.job import Job, Kind, Step
from skewgrade.sandbox.pool import Pool
from skewgrade.sandbox.shortcuts.shelf import Known

LIBRARIES = ["weka", "weka.classifiers", "skewlab.java", "sklearn.ensemble", "matplotlib.pyplot"]
WEKA = """
import skewlab
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.core.dataset import Instances
data = Instances.copy_instances(skewlab.load_data(), 900, 600)
clf, evl, rnd, folds = Classifier("weka.classifiers.trees.J48"), Evaluation(data), Random(1), 3
alias = evl.jobject
"""
LEARN = """
import numpy as np, sklearn, warnings
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
X = np.random.default_rng(1).normal(size=(80, 3))
y, cv = X[:, 0] + X[:, 1] ** 2 > 1, KFold(3, shuffle=True, random_state=1)
model = alias = RandomForestClassifier(4, random_state=1)
"""
DRAWS = "np.random.rand(), np.random.default_rng().random()"
# The set-up, the call, and code that shows all that the call has left behind.
CALLS = {
    "weka": (
        WEKA,
        "evl.crossvalidate_model(clf, data, folds, rnd)",
        "print(evl.summary(), list(map(str, alias.predictions())), rnd.next_int())",
    ),
    "predict": (
        LEARN,
        "p = cross_val_predict(model, X, y, cv=cv, method='predict_proba')",
        f"print(p.tolist(), p.flags.writeable, vars(cv), {DRAWS})",
    ),
    "fit": (
        LEARN,
        "fitted = model.fit(X, y)",
        f"print(fitted is alias, sorted(vars(alias)), alias.predict_proba(X).tolist(), {DRAWS})",
    ),
    "figure": (
        "import matplotlib.pyplot as plt\ndef draw(): plt.subplots(2, sharex=True)[1][0].plot(ys)"
        "\nys = [1, 3, 2]",
        "draw()\nplt.show()",
        "print(plt.get_fignums())",
    ),
    **{
        chart: (
            "import matplotlib.pyplot as plt\nnames = ['a', 'b', 'c']",
            f"plt.{chart}\nplt.show()",
            "print(plt.get_fignums())",
        )
        for chart in ("bar(names, 1)", "hist([1, 2])", "pcolormesh([[1, 2]])", "plot(names)")
    },
}
# What a student changes before the call that the lab's own run made without the change.
CHANGES = [
    ("weka", "data.get_instance(9).set_value(0, 99.0)"),
    ("weka", "data.get_instance(9).weight, data.get_instance(8).weight = 1.5, 0.5"),
    ("weka", "data.jobject.swap(5, 500)"),
    ("weka", "clf.options = ['-M', '30']"),
    ("weka", "rnd.next_int()"),
    ("weka", "folds = 4"),
    ("weka", "evl.crossvalidate_model(clf, data, 2, Random(5))"),
    ("weka", "open('costs.txt', 'w').write('0 1')"),
    ("predict", "X[7, 1] += 1e-9"),
    ("predict", "model.max_depth = 1"),
    ("predict", "cv.random_state = 2"),
    ("predict", "sklearn.set_config(assume_finite=True)"),
    ("predict", "RandomForestClassifier.predict_proba = lambda self, X: np.ones((len(X), 2))"),
    ("fit", "y[3] = not y[3]"),
    ("fit", "X = X.astype('float32')"),
    ("figure", "ys[1] = 4"),
    ("figure", "plt.rcParams['savefig.pad_inches'] = 1"),
    ("bar(names, 1)", "names.reverse()"),
]
# With these the call does more than give a result, or runs code that its digest cannot hold.
NEVER_KEPT = [
    (
        "weka",
        "clf = Classifier('weka.classifiers.functions.Logistic')\nclf.jobject.setDebug(True)",
    ),
    ("predict", "model.random_state = None"),
    ("predict", "cv.random_state = np.random.RandomState(1)"),
    ("predict", "model.verbose = 2; model.n_estimators = 1"),
    ("predict", "model = LogisticRegression(max_iter=1); warnings.simplefilter('ignore')"),
    ("predict", "class Own(RandomForestClassifier): pass\nmodel = Own(4, random_state=1)"),
    (
        "predict",
        "open('m.py', 'w').write('from sklearn.dummy import *\\n"
        "class M(DummyClassifier): pass')\nimport m\nmodel = m.M()",
    ),
    ("fit", "model.random_state = None"),
    ("figure", "def draw(): plt.gca().xaxis.set_major_formatter(lambda x, _: 'a')"),
]


class Watched(dict):
    served = 0

    def get(self, key, default):
        self.served += key in self
        return super().get(key, default)


@pytest.fixture(scope="module")
def run():
    with Pool(Limits(), []) as pool:

        def run(call, change, known):
            setup, *rest = CALLS[call]
            steps = tuple(Step(Kind.CELL, code) for code in (setup, change, *rest))
            job = Job(steps, {}, Settings(), Limits(), known=known)
            outcome = pool.run(job, LIBRARIES, True)
            assert not any(cell.error for cell in outcome), outcome
            return outcome

        yield run


@pytest.fixture(scope="module")
def kept(run):
    added = {}
    for call in CALLS:
        run(call, "", Known({}, added))
    return added


@pytest.mark.parametrize("call", CALLS)
def test_the_same_call_is_served_and_leaves_all_as_computing_does(run, kept, call):
    results = Watched(kept)
    assert run(call, "", Known(results)) == run(call, "", None)
    assert results.served == 1


@pytest.mark.parametrize(("call", "change"), CHANGES)
def test_a_call_with_any_other_input_is_computed(run, kept, call, change):
    results = Watched(kept)
    assert run(call, change, Known(results)) == run(call, change, None)
    assert results.served == 0


@pytest.mark.parametrize(("call", "change"), NEVER_KEPT)
def test_a_call_that_does_more_than_its_inputs_say_is_not_kept(run, call, change):
    run(call, change, Known({}, added := {}))
    assert added == {}


@pytest.mark.parametrize(
    "change",
    [
        "model = alias = HistGradientBoostingClassifier(max_iter=3, random_state=1)",
        "model.set_params(warm_start=True).fit(X, y).set_params(n_estimators=6)",
        "import pandas; model.fit(pandas.DataFrame(X, columns=list('abc')), y)",
    ],
)
def test_a_served_fit_replaces_and_extends_what_the_model_knew(run, change):
    run("fit", change, Known({}, added := {}))
    results = Watched(added)
    assert run("fit", change, Known(results)) == run("fit", change, None)
    assert results.served


def test_a_long_loop_of_calls_stops_paying_for_digests(run):
    loop = (
        "class Counted(np.ndarray):\n"
        "    def __reduce_ex__(self, protocol):\n"
        "        digests.append(1)\n"
        "        return int, ()\n"
        "digests, small = [], RandomForestClassifier(1)\n"
        "for _ in range(100): small.fit(X.view(Counted), y)\n"
        "print(len(digests))"
    )
    assert run("fit", loop, Known({}))[1].outputs[0]["text"] == "64\n"


def test_a_students_process_holds_no_result_that_it_has_not_asked_for(run, kept):
    search = (
        "import gc\n"
        "parts = (p for each in gc.get_objects() for p in gc.get_referents(each))\n"
        "print(any('SECRET' + 'RESULT' in str(p) for p in parts if type(p) in (str, bytes)))"
    )
    known = Known({**kept, "SECRETRESULT": "SECRETRESULT"})
    assert run("figure", search, known)[1].outputs[0]["text"] == "False\n"
    planted = f"held = ['SECRETRESULT']\n{search}"
    assert run("figure", planted, known)[1].outputs[0]["text"] == "True\n"
