"""Seeing whether a student's cell changed one of the lab's objects, and lending it a copy."""

import hashlib
import io
import pickle
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from skewgrade.sandbox.weka.jvm import state_of

_SHARED = (ModuleType, FunctionType, BuiltinFunctionType, type)
_DRAWING = ("matplotlib", "ipywidgets")


def fingerprint(value: object) -> bytes:
    """A digest of an object's contents. Empty if they cannot be read."""
    hashed = hashlib.sha256()

    class Reader(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if (state := state_of(part)) is not None:
                return bytes, (state,)
            # A class or a library's function goes by its name, as the stand-ins here must.
            is_named = isinstance(part, type | BuiltinFunctionType) or (
                isinstance(part, FunctionType) and part.__module__ != "__main__"
            )
            return (int, (id(part),)) if _is_shared(part) and not is_named else NotImplemented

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
