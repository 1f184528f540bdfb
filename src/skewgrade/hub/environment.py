"""The hub's two Python environments. Both have the versions that are installed beside skewgrade.

Students' holds `skewlab`. The staff's holds `skewgrade` too, and so the solutions.
"""

import email
import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from skewgrade.core import privacy
from skewgrade.core.files import digest, write_atomically
from skewgrade.hub import interpreter, packages
from skewgrade.hub.system import run

STAMP = "skewgrade-stamp"
SCRIPT = """#!{python}
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({attribute}())
"""


@dataclass(frozen=True)
class Recipe:
    python: interpreter.Python
    packages: packages.Packages
    own: Mapping[str, bytes]
    """Our files, by their path in site-packages."""

    @property
    def stamp(self) -> str:
        return digest(self.python, packages.pins(self.packages), self.own)

    @property
    def is_offline(self) -> bool:
        """Whether copying will do. If not, pip downloads the same versions."""
        same = self.python.abi == interpreter.own().abi
        return same and all(map(packages.can_copy, self.packages.values()))

    def is_built(self, folder: Path) -> bool:
        return (folder / STAMP).exists() and (folder / STAMP).read_text() == self.stamp


def recipes(python: interpreter.Python, extra: list[str]) -> tuple[Recipe, Recipe]:
    """The students' and the staff's."""
    from skewgrade.workflows import student_wheel

    with tempfile.TemporaryDirectory() as folder:
        wheel = zipfile.ZipFile(io.BytesIO(student_wheel.build(Path(folder)).read_bytes()))
    skewlab = {name: wheel.read(name) for name in wheel.namelist()}
    information = next(name for name in skewlab if name.endswith(".dist-info/METADATA"))
    asked = email.message_from_bytes(skewlab[information]).get_all("Requires-Dist", [])
    shared = [*asked, "jupyterhub", "jupyterlab", "nbgrader", *extra]

    grader = metadata.distribution("skewgrade")
    own = {name: content for name, content in skewlab.items() if name.startswith("skewlab/")}
    for path in privacy.PACKAGE.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            own[str(path.relative_to(privacy.PACKAGE.parent))] = path.read_bytes()
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        text = grader.read_text(name) or ""
        own[f"skewgrade-{grader.version}.dist-info/{name}"] = text.encode()
    staff = [*shared, *(grader.requires or ()), "jupyterhub-idle-culler"]
    staff += filter(packages.is_installed, ["distributed"])
    everything = packages.needed(staff)
    packages.require_python(everything | {"skewgrade": grader}, python.version)
    return Recipe(python, packages.needed(shared), skewlab), Recipe(python, everything, own)


def build(recipe: Recipe, folder: Path, mode: int, gid: int = 0) -> None:
    """Built beside the old one and out of others' sight, so that a failure changes nothing."""
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    new.mkdir(mode=0o700)
    offline = recipe.is_offline
    run(recipe.python.path, "-I", "-m", "venv", *(["--without-pip"] if offline else []), new)
    python = new / "bin" / "python"
    site_packages = next(new.glob("lib/python3*/site-packages"))
    if offline:
        for package in recipe.packages.values():
            packages.copy(package, site_packages, new)
    else:
        run(python, "-I", "-m", "pip", "install", *packages.pins(recipe.packages))
        run(python, "-I", "-m", "pip", "uninstall", "--yes", packages.UNWANTED)
    for name, content in recipe.own.items():
        write_atomically(site_packages / name, content)
    _write_scripts(site_packages, new / "bin", folder / "bin" / "python")
    # Nobody but root can store bytecode here. Some packages ship files that do not compile.
    compile_all = "import compileall, sys; compileall.compile_dir(sys.argv[1], quiet=2)"
    run(python, "-I", "-c", compile_all, site_packages)
    (new / STAMP).write_text(recipe.stamp)
    os.chown(new, os.geteuid(), gid)
    new.chmod(mode)
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def _write_scripts(site_packages: Path, folder: Path, python: Path) -> None:
    for activate in folder.glob("[aA]ctivate*"):
        activate.unlink()
    for package in metadata.distributions(path=[str(site_packages)]):
        for entry in package.entry_points.select(group="console_scripts"):
            first = entry.attr.partition(".")[0]
            text = SCRIPT.format(
                python=python, module=entry.module, first=first, attribute=entry.attr
            )
            write_atomically(folder / entry.name, text.encode(), 0o755)
