"""What keeps the source easy to enter, beside the layers that `make lint` enforces."""

import ast
import sys
import tomllib
from collections import Counter
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from notebooks import REPO

PROJECT = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]


def nodes(folder):
    for path in (REPO / folder).rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_bytes()))


@pytest.mark.parametrize(
    ("folder", "extras"),
    [("src", ["ai", "cluster", "hub"]), ("tests", ["dev", "hub"]), ("benchmarks", ["dev"])],
)
def test_every_package_that_is_imported_is_declared(folder, extras):
    asked = [text for extra in extras for text in PROJECT["optional-dependencies"][extra]]
    declared = {canonicalize_name(Requirement(t).name) for t in PROJECT["dependencies"] + asked}
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for node in nodes(folder)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    own = {path.stem for name in ("src", "tests", "benchmarks") for path in (REPO / name).iterdir()}
    homes = metadata.packages_distributions()
    for module in imported - own - sys.stdlib_module_names:
        assert declared & set(map(canonicalize_name, homes.get(module, [module]))), module


def test_no_two_public_classes_of_the_grader_share_a_name():
    names = Counter(n.name for n in nodes("src/skewgrade") if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_each_folder_of_tests_mirrors_one_of_the_source():
    for path in (REPO / "tests").glob("skew*/**/test_*.py"):
        assert (REPO / "src" / path.parent.relative_to(REPO / "tests")).is_dir(), path
