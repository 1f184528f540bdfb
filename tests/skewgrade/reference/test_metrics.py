import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from jpype import JClass, JDouble
from sklearn import metrics as sk
from weka.classifiers import Evaluation

import skewlab
from skewgrade.reference import metrics
from skewgrade.reference.metrics import Counts

quick = settings(derandomize=True, deadline=None, max_examples=60)
count = st.just(0) | st.integers(0, 12)
matrices = st.builds(Counts, tp=count, fp=count, fn=count, tn=count).filter(lambda c: c.total)


def cases(counts):
    repeats = [counts.tp, counts.fp, counts.fn, counts.tn]
    return np.repeat([1, 0, 1, 0], repeats), np.repeat([1, 1, 0, 0], repeats)


def near(values):
    return pytest.approx(values, nan_ok=True)


def otherwise(value, convention):
    """Where we say undefined, a library may have chosen a number."""
    return convention if math.isnan(value) else value


@pytest.mark.filterwarnings("ignore")
@quick
@given(matrices, st.sampled_from([0.5, 1, 2]))
@example(Counts(tp=0, fp=0, fn=0, tn=3), 1)
@example(Counts(tp=0, fp=0, fn=2, tn=3), 2)
def test_agrees_with_scikit_learn(c, beta):
    pair = cases(c)
    assert Counts.of(*pair) == c
    assert c.matrix == sk.confusion_matrix(*pair, labels=[0, 1]).tolist()
    precisions, recalls, fs, _ = sk.precision_recall_fscore_support(
        *pair, beta=beta, labels=[0, 1], zero_division=np.nan
    )
    ours = [c.npv, c.precision, c.specificity, c.recall, c.f_beta(beta)]
    assert ours == near([*precisions, *recalls, fs[1]])
    assert c.accuracy == near(sk.accuracy_score(*pair))
    assert c.kappa == near(sk.cohen_kappa_score(*pair, labels=[0, 1]))
    assert otherwise(c.mcc, 0) == near(sk.matthews_corrcoef(*pair))
    assert otherwise(c.balanced_accuracy, c.accuracy) == near(sk.balanced_accuracy_score(*pair))


@quick
@given(matrices)
@example(Counts(tp=0, fp=0, fn=0, tn=3))
@example(Counts(tp=3, fp=0, fn=0, tn=0))
@example(Counts(tp=0, fp=1, fn=2, tn=3))
def test_agrees_with_weka(c):
    from weka.core.dataset import Instances

    skewlab.start_weka()
    arff = "@relation r\n@attribute class {0,1}\n@data\n0\n1\n"
    data = Instances(JClass("weka.core.Instances")(JClass("java.io.StringReader")(arff)))
    data.class_is_last()
    weka = Evaluation(data)
    for actual, flagged in zip(*cases(c), strict=True):
        scores = JDouble[:]([1.0 - flagged, float(flagged)])
        weka.jobject.evaluateModelOnce(scores, data.jobject.instance(int(actual)))
    assert c.matrix == weka.confusion_matrix.tolist()
    assert [c.precision, c.npv, c.recall, c.specificity, c.false_positive_rate] == near(
        [
            weka.precision(1),
            weka.precision(0),
            weka.recall(1),
            weka.true_negative_rate(1),
            weka.false_positive_rate(1),
        ]
    )
    assert [100 * c.accuracy, c.f_measure, c.mcc, otherwise(c.kappa, 1)] == near(
        [
            weka.percent_correct,
            weka.f_measure(1),
            weka.matthews_correlation_coefficient(1),
            weka.kappa,
        ]
    )


@quick
@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), min_size=1))
def test_brier_agrees_with_scikit_learn(pairs):
    actual, scores = zip(*pairs, strict=True)
    assert metrics.brier(actual, scores) == near(sk.brier_score_loss(actual, scores, pos_label=1))


@quick
@given(matrices.filter(lambda c: 0 < c.prevalence < 1), st.integers(1, 5))
def test_precision_at_a_prevalence_is_that_of_a_population_with_it(c, times):
    more = Counts(tp=c.tp * times, fn=c.fn * times, fp=c.fp, tn=c.tn)
    assert c.precision_at(more.prevalence) == near(more.precision)


@quick
@given(matrices, st.integers(1, 20))
def test_net_benefit_is_the_cost_saved_at_the_threshold_from_costs(c, miss):
    costs = {"false_positive": 1, "false_negative": miss}
    saved = miss * (c.tp + c.fn) - c.cost(**costs)
    assert c.net_benefit(metrics.cost_threshold(**costs)) == near(saved / miss / c.total)


def test_a_case_at_the_threshold_is_flagged():
    assert Counts.at([1, 0, 1], [0.3, 0.3, 0.29], 0.3) == Counts(tp=1, fp=1, fn=1, tn=0)


def test_the_null_classifier_predicts_the_commoner_class():
    counts = Counts(tp=1, fp=2, fn=1, tn=6)
    assert counts.null_accuracy == counts.swapped.null_accuracy == 0.8


def test_nothing_to_divide_by_is_nan():
    empty = Counts.of([], [])
    values = [empty.accuracy, empty.f1, empty.kappa, empty.mcc, metrics.brier([], [])]
    assert all(map(math.isnan, [*values, Counts(tp=1, fp=1, fn=1, tn=1).net_benefit(1)]))
