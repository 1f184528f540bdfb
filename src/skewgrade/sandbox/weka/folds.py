"""Weka's cross-validation with the folds' models built side by side, as Weka itself cannot.

It takes Weka's own steps in Weka's order. test_folds.py requires the same bytes from both.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from skewgrade.sandbox.weka.jvm import field_of

_MOST_THREADS = 10


def cross_validated(
    evaluation: Any, classifier: Any, data: Any, folds: int, random: Any, threads: int
) -> tuple[Any, Any]:
    """Copies of the evaluation and the generator, as they are afterwards. All are Java's own."""
    from jpype import JClass, JInt

    def copy(original: Any) -> Any:
        return JClass("weka.core.SerializedObject")(original).getObject()

    evaluation, random, rows = copy(evaluation), copy(random), JClass("weka.core.Instances")(data)
    rows.randomize(random)
    if rows.classAttribute().isNominal():
        rows.stratify(folds)

    def untrained() -> Iterator[tuple[Any, Any]]:
        for fold in range(folds):
            yield copy(classifier), rows.trainCV(folds, fold, random)

    with ThreadPoolExecutor(threads := min(threads, _MOST_THREADS)) as pool:
        trained = pool.map(_train, untrained(), buffersize=threads + 1)
        for fold, (model, training) in enumerate(trained):
            evaluation.setPriors(training)
            evaluation.evaluateModel(model, rows.testCV(folds, fold))
    inner = field_of(evaluation, "m_delegate").get(evaluation)
    field_of(inner, "m_NumFolds").set(inner, JInt(folds))
    return evaluation, random


def _train(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    from jpype import JClass

    model, training = pair
    try:
        model.buildClassifier(training)
    finally:
        JClass("java.lang.Thread").detach()  # Or Java keeps the thread for good.
    return pair
