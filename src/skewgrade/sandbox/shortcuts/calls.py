"""The calls of scikit-learn and matplotlib that are done once, and what each depends on."""

import hashlib
import itertools
import pickle
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from IPython.core import pylabtools

from skewgrade.sandbox.shortcuts.recall import recall

_Function = Callable[..., Any]


def cover_figures() -> None:
    """Call this before matplotlib is loaded, when IPython takes hold of the function."""
    real = pylabtools.print_figure

    @wraps(real)
    def print_figure(*args: Any, **kwargs: Any) -> Any:
        if not recall.is_given:  # A test may look at where drawing has put a student's labels.
            return real(*args, **kwargs)
        style = dict.items(sys.modules["matplotlib"].rcParams)
        return recall.call(
            lambda: _digest(_FigureReader, args, kwargs, repr(style)),
            lambda: real(*args, **kwargs),
            inputs_change=True,
        )

    pylabtools.print_figure = print_figure


def cover_scikit_learn() -> None:
    if selection := sys.modules.get("sklearn.model_selection"):
        for name in ("cross_validate", "cross_val_score", "cross_val_predict"):
            covered = _function(real := getattr(selection, name))
            for module in (selection, sys.modules[real.__module__]):
                setattr(module, name, covered)
    if ensemble := sys.modules.get("sklearn.ensemble"):  # Other models fit as fast as they load.
        for kind in (
            ensemble._forest.BaseForest,
            ensemble._gb.BaseGradientBoosting,
            ensemble._hist_gradient_boosting.gradient_boosting.BaseHistGradientBoosting,
        ):
            kind.fit = _fit(kind.fit)


def _function(real: _Function) -> _Function:
    @wraps(real)
    def covered(*args: Any, **kwargs: Any) -> Any:
        return recall.call(
            lambda: _learning(real.__name__, args, kwargs), lambda: real(*args, **kwargs)
        )

    return covered


def _fit(real: _Function) -> _Function:
    @wraps(real)
    def fit(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))

        def learned(_: object) -> tuple[dict[str, Any], set[str]]:
            now = vars(self)
            new = {k: v for k, v in now.items() if k not in before or v is not before[k]}
            return new, before.keys() - now.keys()

        def learn(change: tuple[dict[str, Any], set[str]]) -> Any:
            vars(self).update(change[0])
            for name in change[1]:
                delattr(self, name)
            return self

        return recall.call(
            lambda: _learning(type(self), before, args, kwargs),
            lambda: real(self, *args, **kwargs),
            learned,
            learn,
        )

    return fit


def _learning(*inputs: object) -> str:
    return _digest(_ModelReader, inputs, sys.modules["sklearn"].get_config(), np.geterr())


class _Reader(pickle.Pickler):
    """Refuses the notebook's own code, of which a pickle holds the name alone."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, type | FunctionType) and _is_own(part):
            raise pickle.PicklingError
        return NotImplemented


class _ModelReader(_Reader):
    def dump(self, inputs: object) -> None:
        self.fast = True  # Equal values then read the same, whether or not they are one object.
        super().dump(inputs)


class _FigureReader(_Reader):
    def reducer_override(self, part: Any) -> Any:
        """Two of matplotlib's classes hold addresses, which differ between equal figures."""
        matplotlib = sys.modules["matplotlib"]
        if isinstance(part, matplotlib.transforms.TransformNode):
            return type(part), (), {**vars(part), "_parents": None}
        if isinstance(part, matplotlib.cbook.Grouper):
            return type(part), (), list(part)
        if isinstance(part, itertools.count):  # Of an axis of categories. No pickle takes it.
            return str, (repr(part),)
        return super().reducer_override(part)


def _digest(reader: type[_Reader], *inputs: object) -> str:
    hashed = hashlib.sha256()
    reader(SimpleNamespace(write=hashed.update), pickle.HIGHEST_PROTOCOL).dump(inputs)
    return hashed.hexdigest()


def _is_own(code: type | FunctionType) -> bool:
    """Whether it, or a method that was put into it, comes from a cell or the lab's folders."""
    kinds = code.__mro__ if isinstance(code, type) else ()
    parts = [code, *(part for kind in kinds for part in vars(kind).values())]
    files = {part.__code__.co_filename for part in parts if type(part) is FunctionType}
    module = sys.modules[code.__module__]
    files.add(getattr(module, "__file__", "") or "")
    is_installed = module.__spec__ is not None and module.__name__ != "__main__"
    own = ("<cell", str(Path.home().resolve()))  # Its home is its scratch folder.
    return not is_installed or any(file.startswith(own) for file in files)
