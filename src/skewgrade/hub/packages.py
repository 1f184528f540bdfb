"""Which of the packages installed beside skewgrade an environment needs."""

import json
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_STORED

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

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
    """Refuse a Python that is too old for one of them."""
    for name, package in packages.items():
        wanted = package.metadata.get_all("Requires-Python", [""])[0]
        if not SpecifierSet(wanted).contains(version, prereleases=True):
            raise SkewgradeError(
                f"{name} {package.version} needs Python {wanted}, but --python is {version}. "
                "Name a later one, or give --python '' to use skewgrade's own."
            )


def is_from_a_wheel(package: metadata.Distribution) -> bool:
    """Whether it holds all that it needs. conda's and the system's lean on their own lib/."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return (
        (package.read_text("INSTALLER") or "").strip() in ("pip", "uv")
        and package.read_text("RECORD") is not None
        and not origin.get("dir_info", {}).get("editable")
    )


def repack(package: metadata.Distribution, folder: Path) -> Path:
    """Make an installed package a wheel again, so that it can be installed with no network."""
    files = [file for file in package.files or () if file.suffix != ".pyc"]
    (stem,) = {file.parent.stem for file in files if file.parts[1:] == ("METADATA",)}
    made = {"RECORD", "INSTALLER", "direct_url.json", *package.entry_points.names}
    path = folder / f"{stem}-py3-none-any.whl"
    with WheelFile(path, "w", ZIP_STORED) as wheel:
        for file in files:
            name = re.sub(r"^(\.\./)+", f"{stem}.data/data/", str(file))
            is_made = file.name in made and file.parent.name.endswith((".dist-info", "bin"))
            if not is_made and Path(file.locate()).is_file():
                wheel.write(file.locate(), name)
    return path
