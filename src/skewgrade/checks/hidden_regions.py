"""Splitting a hidden test into what the student's process sees and what stays outside."""

import ast

from IPython.core.inputtransformer2 import TransformerManager

from skewgrade.core.code import parse_python


def find_probes(source: str, visible: str) -> tuple[str, ...]:
    """The first argument of each `check` in a test cell's hidden region.

    Raises ValueError for a test that plain nbgrader and our executor would mark differently.
    """
    if "skewgrade" not in source and "check(" not in source:
        return ()
    tree, shown = parse(source), parse(visible)
    calls = [node for node in ast.walk(tree) if _is_check(node)]
    imported = any(
        isinstance(node, ast.ImportFrom) and node.module == "skewgrade" for node in ast.walk(tree)
    )
    if not imported:
        if "skewgrade" in source:
            raise ValueError("write `from skewgrade import check, reference` in its hidden region")
        return ()  # Somebody's own function of that name.
    if "skewgrade" in visible or any(_is_check(node) for node in ast.walk(shown)):
        raise ValueError("`check` and `reference` belong inside the hidden region")
    top = [node.value for node in tree.body if isinstance(node, ast.Expr) and _is_check(node.value)]
    if len(top) != len(calls):
        raise ValueError("each `check` must be a statement of its own, outside any loop or `if`")
    last = tree.body[-1]
    if not (isinstance(last, ast.Expr) and _is_check(last.value)):
        raise ValueError("its last statement must be a `check`")
    if _asserts(tree) != _asserts(shown):
        raise ValueError(
            "an `assert` beside a hidden `check` would never see a student's answer. "
            "Use `check` for it, or give it a test cell of its own"
        )
    probes = []
    for call in top:
        if not isinstance(call, ast.Call) or not call.args or isinstance(call.args[0], ast.Starred):
            raise ValueError("the student's answer must be the first argument of `check`")
        probes.append(ast.unparse(call.args[0]))
    return tuple(probes)


def parse(cell: str) -> ast.Module:
    """A cell's syntax tree, with IPython's magics turned into calls."""
    return parse_python(TransformerManager().transform_cell(cell))


def _is_check(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "check"
    )


def _asserts(tree: ast.Module) -> int:
    return sum(isinstance(node, ast.Assert) for node in ast.walk(tree))
