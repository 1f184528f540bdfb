"""Where the installed packages are, and a digest of our own."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from skewgrade.core.files import digest


@cache
def own_code() -> str:
    files = {}
    for package, pattern in (("skewlab", "*"), ("skewgrade", "*.py")):
        for folder in package_folders(package):
            for path in folder.rglob(pattern):
                if path.is_file() and path.suffix != ".pyc":
                    files[f"{package}/{path.relative_to(folder)}"] = path.read_bytes()
    return digest(files)


def package_folders(package: str) -> list[Path]:
    spec = find_spec(package)
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
