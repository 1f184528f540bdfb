"""Where the installed packages are, and a digest of our own."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from skewgrade.core.files import digest


@cache
def own_code() -> str:
    """A digest of our code and the students' package, which a checkout may edit."""
    return digest(package_files("skewlab"), package_files("skewgrade", "*.py"))


def package_files(package: str, pattern: str = "*") -> dict[str, bytes]:
    """An installed package's files by their paths in site-packages, without any leftovers."""
    return {
        name.as_posix(): path.read_bytes()
        for folder in package_folders(package)
        for path in sorted(filter(Path.is_file, folder.rglob(pattern)))
        for name in [path.relative_to(folder.parent)]
        if path.name == ".gitignore"  # A new course gets one.
        or not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def package_folders(package: str) -> list[Path]:
    spec = find_spec(package)
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
