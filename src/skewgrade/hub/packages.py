"""Which of the packages installed beside skewgrade an environment needs, and their files."""

import json
import os
import shutil
import stat
from collections.abc import Iterable
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from skewgrade.core.errors import SkewgradeError

Packages = dict[str, metadata.Distribution]
_OWN = ("skewgrade", "skewlab")
UNWANTED = "rfc3987-syntax"
"""A parser of IRIs that jsonschema builds when it finds it, at a cost to every server's start
and memory. Nothing in Jupyter has an IRI to check."""


def is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))


def needed(requirements: Iterable[str]) -> Packages:
    """The installed packages that these ask for, directly or not, apart from our own."""
    try:
        asked = [Requirement(text) for text in requirements]
    except InvalidRequirement as error:
        raise SkewgradeError(f"--with takes a package's name. {error}") from error
    waiting = [each for each in asked if not each.marker or each.marker.evaluate({"extra": ""})]
    for each in waiting:
        if not is_installed(each.name):
            raise SkewgradeError(
                f"The hub needs {each.name}, which is not installed beside skewgrade. Install it "
                "there, by name or through skewgrade's `hub` or `ai` extra, then run setup again."
            )
    found: Packages = {}
    seen = set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        # conda leaves out what it supplies in another way.
        if name in (*_OWN, UNWANTED) or not is_installed(name):
            continue
        found.setdefault(name, metadata.distribution(name))
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                for each in map(Requirement, found[name].requires or ()):
                    if each.marker.evaluate({"extra": extra}) if each.marker else not extra:
                        waiting.append(each)
    return dict(sorted(found.items()))


def pins(packages: Packages) -> list[str]:
    return [f"{name}=={package.version}" for name, package in packages.items()]


def require_python(packages: Packages, version: str) -> None:
    """Copying must refuse what pip would."""
    for name, package in packages.items():
        wanted = package.metadata.get_all("Requires-Python", [""])[0]
        if not SpecifierSet(wanted).contains(version, prereleases=True):
            raise SkewgradeError(
                f"{name} {package.version} needs Python {wanted}, but --python is {version}. "
                "Name a later one, or give --python '' to use skewgrade's own."
            )


def can_copy(package: metadata.Distribution) -> bool:
    """A wheel holds all that it needs. conda's and the system's packages lean on their own lib/."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return (
        (package.read_text("INSTALLER") or "").strip() in ("pip", "uv")
        and package.read_text("RECORD") is not None
        and not origin.get("dir_info", {}).get("editable")
    )


def copy(package: metadata.Distribution, site_packages: Path, environment: Path) -> None:
    """Put an installed package into another environment, with its bytecode but not its scripts."""
    names = [str(file) for file in package.files or ()]
    names += [cache_from_source(name) for name in names if name.endswith(".py")]
    for name in dict.fromkeys(names):
        source = Path(str(package.locate_file(name)))
        target = Path(os.path.normpath(site_packages / name))
        inside = str(target).startswith(f"{environment}/")
        if inside and target.parent != environment / "bin" and source.is_file():
            copy_file(source, target)


def copy_file(source: Path, target: Path) -> None:
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    source = source.resolve()
    status = source.stat()
    # A hard link is quick and takes no space, but shares its owner and mode with the original.
    if status.st_uid == 0 and stat.S_IMODE(status.st_mode) in (0o644, 0o755):
        try:
            return target.hardlink_to(source)
        except OSError:
            pass
    shutil.copy2(source, target)
    target.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
