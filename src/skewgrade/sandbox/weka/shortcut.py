"""Weka's cross-validation as a call that is done once, since it is most of a lab's time."""

import os
import sys
import zlib
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from skewgrade.core.files import digest
from skewgrade.sandbox.shortcuts.recall import recall
from skewgrade.sandbox.weka.folds import cross_validated
from skewgrade.sandbox.weka.jvm import field_of, serialised, state_of


def cover_weka(threads: int = 1) -> None:
    """A cross-validation that is not served may take this many `threads`."""
    if not (weka := sys.modules.get("weka.classifiers")):
        return
    real = weka.Evaluation.crossvalidate_model

    def compute(self: Any, classifier: Any, data: Any, folds: int, rnd: Any) -> Any:
        # Nothing says that a jar's classifier is fit for threads.
        if threads > 1 and not any(Path().rglob("*.jar")):
            # Weka then says itself what is wrong, or manages with the memory for one model.
            with suppress(Exception):
                java = self.jobject, classifier.jobject, data.jobject, folds, rnd.jobject
                return _become(self, rnd, *cross_validated(*java, threads))
        return real(self, classifier, data, folds, rnd)

    @wraps(real)
    def crossvalidate_model(
        self: Any, classifier: Any, data: Any, num_folds: int, rnd: Any, output: Any = None
    ) -> Any:
        if output is not None:
            return real(self, classifier, data, num_folds, rnd, output)
        return recall.call(
            lambda: _digest(self, classifier, data, num_folds, rnd),
            lambda: compute(self, classifier, data, num_folds, rnd),
            lambda _: zlib.compress(serialised(self, rnd), 1),
            lambda kept: _restore(self, rnd, kept),
            inputs_change=True,
        )

    weka.Evaluation.crossvalidate_model = crossvalidate_model


def _digest(evaluation: Any, classifier: Any, data: Any, folds: int, rnd: Any) -> str:
    """The folder's files count too, as a classifier may come from a jar or read a model."""
    java = data.jobject
    if java.allInstanceWeightsIdentical():  # Serialising every row is slow.
        rows = state_of(data), serialised(data.copy_instances(data, 0, 1))
    else:
        rows = None, serialised(data)
    files = {
        str(path): path.read_bytes()
        for path in Path().rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    model = serialised(classifier).replace(os.fsencode(Path.cwd()), b".")
    return digest(repr(folds), serialised(evaluation, rnd), model, rows, files)


def _restore(evaluation: Any, rnd: Any, kept: bytes) -> None:
    from jpype import JClass

    stream = JClass("java.io.ByteArrayInputStream")(zlib.decompress(kept))
    _become(evaluation, rnd, *JClass("weka.core.SerializationHelper").read(stream))


def _become(evaluation: Any, rnd: Any, evaluated: Any, random: Any) -> None:
    rnd.jobject = random
    # In place, as Weka would have changed it. This class keeps all its state in one delegate.
    field = field_of(evaluated, "m_delegate")
    field.set(evaluation.jobject, field.get(evaluated))
