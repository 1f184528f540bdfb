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


def copies_of_solutions(python: Path) -> list[Path]:
    """This skewgrade, the checkout or wheel that it came from, and any installed for everyone."""
    found = [PACKAGE]
    for distribution in metadata.distributions(name="skewgrade"):
        origin = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url"))
        if origin.scheme == "file":
            found.append(Path(unquote(origin.path)))
    if (PACKAGE.parents[1] / "source").is_dir():
        found.append(PACKAGE.parents[1])
    found += [Path(folder, "skewgrade") for folder in site.getsitepackages()]
    for prefix in {Path("/usr"), Path("/usr/local"), Path(sys.base_prefix), python.parents[1]}:
        found += prefix.glob("lib*/python3*/*-packages/skewgrade")
    return sorted({path.resolve() for path in found if path.exists()})
