"""Finding what students could read and must not."""

import json
import site
import stat
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

PACKAGE = Path(__file__).resolve().parents[1]


def barrier(path: Path) -> Path | None:
    """The first folder on the way to `path` that keeps other users out."""
    for folder in reversed(path.resolve().parents):
        if folder.exists() and not folder.stat().st_mode & stat.S_IXOTH:
            return folder
    return None


def is_open(path: Path) -> bool:
    """Whether an account with no group in common, as each student's is, can get at it."""
    return barrier(path) is None and path.exists() and bool(path.stat().st_mode & stat.S_IRWXO)


def exposed(paths: Iterable[Path]) -> list[Path]:
    """The paths to close: those that are open, less any inside another of them."""
    found = {path.resolve() for path in paths if is_open(path)}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def close(path: Path) -> None:
    path.chmod(stat.S_IMODE(path.stat().st_mode) & ~stat.S_IRWXO)


def grader_folders(*prefixes: Path) -> set[Path]:
    """Wherever skewgrade is or could be installed: for this Python, the system's, or these."""
    libraries = (*sys.path, *site.getsitepackages())
    found = {PACKAGE, *(Path(library, "skewgrade") for library in libraries)}
    for prefix in {*map(Path, ("/usr", "/usr/local", sys.prefix, sys.base_prefix)), *prefixes}:
        found.update(prefix.glob("lib*/python*/*-packages/skewgrade"))
    return {path.resolve() for path in found}


def copies_of_solutions(python: Path) -> list[Path]:
    """Each installed skewgrade, and the checkout or wheel that this one came from."""
    found = list(filter(Path.is_dir, grader_folders(python.parents[1])))
    for distribution in metadata.distributions(name="skewgrade"):
        origin = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url"))
        if origin.scheme == "file":
            found.append(Path(unquote(origin.path)))
    if (PACKAGE.parents[1] / "source").is_dir():
        found.append(PACKAGE.parents[1])
    return sorted({path.resolve() for path in found if path.exists()})
