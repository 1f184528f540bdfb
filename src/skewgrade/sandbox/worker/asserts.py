"""Running a test of plain asserts, which unlike `check` must happen in the student's process.

The test gets the real built-ins and libraries, and refuses an object that equals everything.
"""

import ast
import builtins
import inspect
import sys
import unittest
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from types import ModuleType
from typing import Any

import numpy
from IPython.core.displayhook import DisplayHook

from skewgrade.checks.values import plain
from skewgrade.core.code import bound
from skewgrade.core.files import digest
from skewgrade.core.model import Json
from skewgrade.sandbox.job import Kind, Step

_JUDGES = (
    "builtins math cmath operator unittest numpy numpy.testing numpy.linalg pandas pandas.testing"
)
_CLASSES = {"unittest": ("TestCase",), "pandas": ("DataFrame", "Series")}
_PLAIN = {type(None), bool, int, float, complex, str, bytes, type}
_MOST_VETTED = 10_000
_FIRST_VISITS = 50
_test_files: set[str] = set()


class Tools:
    """The libraries and functions that tests judge with, as the lab's own cells left them."""

    def __init__(self) -> None:
        self._named: dict[str, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self._contents: list[tuple[Any, Any, dict[str, Any]]] = []

    def keep(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        """Note the tools that one of the lab's cells defined, given the names around it."""
        for name, value in after.items():
            if before.get(name) is not value:
                self._named.pop(name, None)
                if callable(value) or isinstance(value, ModuleType):
                    self._named[name] = value

    def lend(self) -> None:
        """Note the libraries' contents before one of the student's cells, for `restore`."""
        if self._contents:
            return
        self._modules = {name: sys.modules[name] for name in _JUDGES.split() if name in sys.modules}
        owners: list[Any] = [*self._modules.values()]
        for name, classes in _CLASSES.items():
            owners += [getattr(self._modules[name], c) for c in classes if name in self._modules]
        self._contents = [(owner, vars(owner), dict(vars(owner))) for owner in owners]

    def restore(self, setattr: Any = setattr) -> None:  # Bound now: it may be replaced too.
        """Undo what the student's cells did to the libraries."""
        sys.modules.update(self._modules)
        for owner, now, before in self._contents:
            for name, value in before.items():
                if name not in now or now[name] is not value:
                    setattr(owner, name, value)
        self._modules, self._contents = {}, []
        sys.settrace(None)
        sys.setprofile(None)

    def replaced(self, namespace: dict[str, Any]) -> dict[str, Any]:
        """The real thing for each tool whose name now means something else."""
        tools = {**vars(builtins), **self._named}
        return {
            name: tool
            for name, tool in tools.items()
            if namespace.get(name, tool) is not tool and not name.startswith("_")
        }


class Guard:
    """What stands between one test and a student's attempts to fool it.

    It must not change what an honest test means. So on the solution it only watches, and what it
    would have stopped there is `exempt` for everyone: a replaced name, or a compared operand.
    """

    def __init__(self, step: Step, replaced: dict[str, Any], namespace: dict[str, Any]) -> None:
        self._is_learning = step.kind == Kind.LEARN
        self.exempt = set(replaced if self._is_learning else step.exempt)
        self.real = {
            name: tool
            for name, tool in replaced.items()
            if name not in step.asked and not self._is_learning
            if name not in self.exempt or _is_written_here(namespace[name])
        }
        """What the test is to get for these names, whatever they mean in the notebook."""
        self._visits: dict[str, int] = {}

    def vet(self, value: Any, operand: str) -> Any:
        """The value, unless it or something in it claims to match whatever it is compared with."""
        self._visits[operand] = visits = self._visits.get(operand, 0) + 1
        # A long loop is only sampled, or the guard would use up the test's time.
        if operand in self.exempt or (visits > _FIRST_VISITS and visits & (visits - 1)):
            return value
        for item in _objects_in(value):
            if self._is_learning and (_is_spy(item) or _equals_everything(item)):
                self.exempt.add(operand)
                break
            if not self._is_learning and _equals_everything(item):
                raise AssertionError("this object claims to equal everything")
        return value


async def run(code: str, filename: str, namespace: dict[str, Any], guard: Guard) -> Any:
    """The value of the test's last expression. Raises what the test raises."""
    _test_files.add(filename)
    tree = ast.parse(code, filename)
    tree = ast.fix_missing_locations(
        _Guarded(guard.real.keys() - bound(tree, nested=True)).visit(tree)
    )
    namespace.update(__real__=guard.real, __vet__=guard.vet)
    parts: list[tuple[Any, str]] = [(tree, "exec")]
    is_quiet = DisplayHook.semicolon_at_end_of_expression(code)
    if tree.body and isinstance(tree.body[-1], ast.Expr) and not is_quiet:
        parts.append((ast.Expression(tree.body.pop().value), "eval"))
    for part, mode in parts:
        compiled = compile(part, filename, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=0)
        value = eval(compiled, namespace)
        if compiled.co_flags & inspect.CO_COROUTINE:
            value = await value
    return value


def ending(last: Any, wrote_to_stderr: bool) -> Json:
    """The fields of `grading.endings.Ending`, given the value of a test's last expression."""
    if isinstance(last, unittest.TestProgram):
        last = last.result
    if isinstance(last, unittest.TestResult):
        last = last.wasSuccessful()
    if isinstance(last, list | tuple | dict) or hasattr(last, "__array__"):
        with suppress(Exception):  # Comparisons that all hold are as good as True.
            truths = numpy.asarray([*last.values()] if isinstance(last, dict) else last)
            last = True if truths.dtype == bool and truths.size and truths.all() else last
    value = plain(last)
    if isinstance(value, str | list | dict) and len(str(value)) > 200:
        value = digest(value)
    return [value, type(last) in (int, float), wrote_to_stderr]


def _objects_in(value: Any) -> Iterator[Any]:
    """The value or its parts, but for those whose way of comparing is beyond doubt."""
    pending, seen = [value], 0
    while pending and (seen := seen + 1) < _MOST_VETTED:
        item = pending.pop()
        if type(item) in _PLAIN:
            continue
        if type(item) is dict:
            pending += islice(chain(item, item.values()), _MOST_VETTED)
        elif type(item) in (list, tuple, set, frozenset):
            pending += islice(item, _MOST_VETTED)
        elif type(item).__module__.partition(".")[0] in ("numpy", "pandas"):
            if getattr(item, "dtype", None) == "O":
                pending += islice(getattr(item, "flat", item), _MOST_VETTED)
        else:
            yield item


def _is_written_here(value: Any) -> bool:
    """Whether it is a function or class of the notebook's, and not data or a library's."""
    return callable(value) and getattr(value, "__module__", "__main__") == "__main__"


def _is_spy(item: Any) -> bool:
    """Whether it is a mock, or of a test's own class: either may count what is done to it."""
    code = getattr(type(item).__eq__, "__code__", None)
    is_tests = code is not None and code.co_filename in _test_files
    return is_tests or type(item).__module__ == "unittest.mock"


def _equals_everything(item: Any) -> bool:
    return _matches(item, 7.25e11) and _matches(item, -3.5e11)


def _matches(item: Any, number: float) -> bool:
    comparisons = [lambda: item == number, lambda: abs(item - number) < 1e-9]
    if hasattr(item, "__array_function__") and "numpy" in sys.modules:
        comparisons.append(lambda: sys.modules["numpy"].allclose(item, number))
    for comparison in comparisons:
        try:
            if comparison():
                return True
        except Exception:  # An honest class need not compare with a number.
            continue
    return False


class _Guarded(ast.NodeTransformer):
    def __init__(self, trusted: set[str]) -> None:
        self._trusted, self._operands = trusted, count()

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._trusted or not isinstance(node.ctx, ast.Load):
            return node
        real = ast.Subscript(ast.Name("__real__", ast.Load()), ast.Constant(node.id), ast.Load())
        return ast.copy_location(real, node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left, *node.comparators = map(self._vetted, [node.left, *node.comparators])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = self._vetted(node.left), self._vetted(node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func).rpartition(".")[2].lower()
        self.generic_visit(node)
        if any(word in name for word in ("assert", "equal", "close", "eq_")):
            node.args = list(map(self._vetted, node.args))
        return node

    def _vetted(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Constant | ast.Starred):
            return node
        operand = ast.Constant(str(next(self._operands)))
        return ast.copy_location(
            ast.Call(ast.Name("__vet__", ast.Load()), [node, operand], []), node
        )
