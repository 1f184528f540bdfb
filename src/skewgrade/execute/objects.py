"""Seeing whether a student's cell changed one of the lab's objects, and lending it a copy."""

import hashlib
import io
import pickle
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from skewgrade.execute.replay import state_of

_SHARED = (ModuleType, FunctionType, BuiltinFunctionType, type)
_DRAWING = ("matplotlib", "ipywidgets")


def fingerprint(value: object) -> bytes:
    """The same for as long as the object's contents are. Empty if they cannot be read."""
    hashed = hashlib.sha256()

    class Reader(pickle.Pickler):
        def persistent_id(self, part: Any) -> object:
            if _is_shared(part):
                return id(part)
            weka = sys.modules.get("weka.core.classes")
            return state_of(part) if weka and isinstance(part, weka.JavaObject) else None

    try:
        Reader(SimpleNamespace(write=hashed.update), pickle.HIGHEST_PROTOCOL).dump(value)
    except Exception:  # An object's own methods may raise anything.
        return b""
    return hashed.digest()


def copy(value: object) -> object:
    """A deep copy, or the object itself if none can be made."""
    shared: list[object] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, part: Any) -> object:
            if not _is_shared(part):
                return None
            shared.append(part)
            return len(shared) - 1

    class Loader(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return shared[index]

    try:
        Writer(file := io.BytesIO()).dump(value)
        return Loader(io.BytesIO(file.getvalue())).load()
    except Exception:
        return value


def _is_shared(part: object) -> bool:
    return isinstance(part, _SHARED) or type(part).__module__.startswith(_DRAWING)
