"""Parsing Python from any thread."""

import ast
import threading
import warnings

_parsing = threading.Lock()
"""Neither `catch_warnings` nor, in Python 3.11, `ast.parse` is safe in several threads."""


def parse_python(source: str) -> ast.Module:
    with _parsing, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
