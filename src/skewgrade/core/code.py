"""What a cell's code defines and uses, found without running it."""

import ast
import re
import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache

_parsing = threading.Lock()
"""Neither `catch_warnings` nor, in Python 3.11, `ast.parse` is safe in several threads."""
_LONGEST = 50_000
_MAGIC = re.compile(r"^([ \t]*)(?:%time +(?=\w+ *=)|[%!].*)", re.MULTILINE)
_FENCE = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Statement:
    text: str
    """As typed, with the comments above it."""
    form: str
    """The same whatever the spacing, quotes and comments."""
    binds: frozenset[str]
    alters: frozenset[str]
    """The names whose objects it may change, as `rates["fpr"] = 0` and `rows.append(1)` do."""
    reads: frozenset[str]
    is_import: bool


def statements(source: str) -> tuple[Statement, ...] | None:
    """The top-level statements, or None if this is not Python or is too long to study."""
    return _statements(source) if len(source) <= _LONGEST else None


def form(source: str) -> str:
    """The code without its comments and its spacing."""
    found = statements(source)
    return source if found is None else "\n".join(statement.form for statement in found)


def binds(source: str) -> set[str]:
    return {name for statement in statements(source) or () for name in statement.binds}


def writes(source: str) -> set[str]:
    return {name for each in statements(source) or () for name in each.binds | each.alters}


def reads(source: str) -> set[str]:
    """The names that it needs from earlier cells."""
    needed: set[str] = set()
    for statement in reversed(statements(source) or ()):
        needed = (needed - statement.binds) | statement.reads
    return needed


def unfenced(text: str) -> str:
    """The code in a cell that was turned into text."""
    blocks = _FENCE.findall(text) if len(text) <= _LONGEST else []
    return "".join(blocks).rstrip() if blocks else text


@lru_cache(maxsize=512)
def _statements(source: str) -> tuple[Statement, ...] | None:
    # IPython's own translation of magics does not keep line numbers, and is slow to import.
    plain = _MAGIC.sub(lambda m: m[1] + ("" if m[0].endswith(" ") else repr(m[0].strip())), source)
    for text in (source, plain):
        try:
            return _split(parse_python(text).body, source.split("\n"))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _split(body: list[ast.stmt], lines: list[str]) -> tuple[Statement, ...]:
    found, start = [], 0
    for node, following in zip(body, [*body[1:], None], strict=False):
        end = node.end_lineno or node.lineno
        shares_line = node.lineno <= start or (following is not None and following.lineno == end)
        text = ast.unparse(node) if shares_line else "\n".join(lines[start:end]).strip("\n")
        start = end
        used = {
            name.id
            for name in ast.walk(node)
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Load)
        }
        if isinstance(node, ast.AugAssign):
            used.add(_base(node.target))
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        found.append(
            Statement(text, ast.unparse(node), *_effects(node), frozenset(used), is_import)
        )
    return tuple(found)


def _effects(statement: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    bound, altered = set(), set()
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, _DEFINITIONS):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            altered.add(_base(node))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            callee = node.value.func
            altered.add(_base(callee) if isinstance(callee, ast.Attribute) else "")
        if not isinstance(node, _SCOPES):
            waiting.extend(ast.iter_child_nodes(node))
    return frozenset(bound), frozenset(altered - {""})


def _base(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def parse_python(source: str) -> ast.Module:
    with _parsing, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def bound(tree: ast.AST) -> set[str]:
    """Every name that the code assigns, deletes, imports or defines, at any depth."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
    return names


def words(*sources: str) -> set[str]:
    return set[str]().union(*map(_words, sources))


@lru_cache(maxsize=1024)
def _words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))
