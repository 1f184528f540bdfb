"""Doing a given cell's cross-validation once for the class, since it is most of a lab's time.

The untouched release is run once as a rehearsal, and each cross-validation in a given cell is kept
under a digest of all that it depends on: classifier, data, folds, the generator's state and what
the Evaluation held before. A student's given cell that matches in every byte gets Weka's stored
Evaluation. Anything else, and all of the student's own code, is computed afresh. The release holds
no answer, so neither does what is kept.
"""

import base64
import hashlib
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any

from skewgrade.sandbox.weka.jvm import serialised

LIBRARIES = ("weka", "weka.classifiers")
"""What must be loaded before a process starts, for its cross-validations to be seen."""


def is_worth_rehearsing(code: str) -> bool:
    return "crossvalidate_model" in code


class Replay:
    def __init__(self) -> None:
        self._known: Mapping[str, str] = {}
        self._kept: dict[str, str] | None = None
        if weka := sys.modules.get("weka.classifiers"):
            weka.Evaluation.crossvalidate_model = self._wrap(weka.Evaluation.crossvalidate_model)

    @contextmanager
    def given_cell(self, known: Mapping[str, str], keep: bool) -> Iterator[dict[str, str]]:
        """Gives what was kept meanwhile, if asked to `keep`."""
        kept: dict[str, str] = {}
        self._known, self._kept = known, kept if keep else None
        try:
            yield kept
        finally:
            self._known, self._kept = {}, None

    def _wrap(self, real: Any) -> Any:
        @wraps(real)
        def crossvalidate_model(
            evaluation: Any,
            classifier: Any,
            data: Any,
            num_folds: int,
            rnd: Any,
            output: Any = None,
        ) -> None:
            key = ""
            if output is None and (self._known or self._kept is not None):
                key = _digest(num_folds, evaluation, classifier, data, rnd)
            if key in self._known:
                return _restore(evaluation, rnd, self._known[key])
            real(evaluation, classifier, data, num_folds, rnd, output)
            if key and self._kept is not None:
                state = zlib.compress(serialised(evaluation, rnd))
                self._kept[key] = base64.b64encode(state).decode()

        return crossvalidate_model


def _digest(folds: int, *inputs: Any) -> str:
    try:
        return f"{folds!r}:{hashlib.sha256(serialised(*inputs)).hexdigest()}"
    except Exception:  # Not what Weka expects, perhaps: let it say so itself.
        return ""


def _restore(evaluation: Any, rnd: Any, kept: str) -> None:
    from jpype import JClass

    stream = JClass("java.io.ByteArrayInputStream")(zlib.decompress(base64.b64decode(kept)))
    stored, rnd.jobject = JClass("weka.core.SerializationHelper").read(stream)
    # In place, as Weka would have changed it. This class keeps all its state in one delegate.
    field = stored.getClass().getDeclaredField("m_delegate")
    field.setAccessible(True)
    field.set(evaluation.jobject, field.get(stored))
