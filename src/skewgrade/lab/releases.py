"""Every version of a lab that students may hold: a copy of each release/, in .skewgrade/."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nbformat

from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.files import cell_digest, digest, write_atomically
from skewgrade.intake import code, notebook
from skewgrade.lab import master
from skewgrade.model import Lab, Limits, MasterCell, Role
from skewgrade.publish import secrets
from skewgrade.publish.lab_files import cause_by_content, walk

_SOLVED = (Role.ANSWER, Role.TEST)
_UNBOUNDED = Limits(cells=10**6, notebook_output_mb=10**3)


@dataclass(frozen=True)
class Release:
    name: str
    notebooks: Mapping[str, tuple[notebook.Cell, ...]]
    files: Mapping[str, Path]
    solutions: Mapping[str, str]
    """The `solution_digest` of each answer and test, by grade id. Empty if we did not build it."""
    is_ours: bool
    """Whether skewgrade wrote it, and not plain nbgrader."""

    def digests(self, name: str) -> set[str]:
        return {cell_digest(cell.source) for cell in self.notebooks.get(name, ())}


def contents(lab: Lab) -> dict[str, bytes]:
    """The lab's release, by relative path."""
    notebooks = {
        f"{each.name}.ipynb": f"{nbformat.v4.writes(master.released(each))}\n".encode()
        for each in lab.notebooks
    }
    return {**lab.files, **notebooks}


def on_disk(course: Course, lab: str) -> dict[str, bytes]:
    """What release/ holds now, whoever wrote it."""
    folder = course.folder("release", lab)
    found = walk(course, folder) if folder.is_dir() else ()
    return {name: path.read_bytes() for name, path, is_passed_over in found if not is_passed_over}


def require_clean_on_disk(course: Course, lab: Lab) -> None:
    """release/ may have been built from an older source, or added to by hand."""
    secrets.require_clean(lab)
    today, public = contents(lab), course.public(lab.name)
    for name, content in on_disk(course, lab.name).items():
        is_proved = content == today.get(name) or name in public
        if not is_proved and (cause := cause_by_content(lab.secrets, content)):
            path = course.folder("release", lab.name) / name
            raise SkewgradeError(
                f"{lab.name} was not released, because of {path}: {cause}. "
                f"Run `skewgrade build {lab.name}`, which writes that folder anew."
            )


def remember(course: Course, lab: Lab) -> None:
    """Keep what release/ holds. If the lab was never built, it went out as `source/` has it."""
    today = contents(lab)
    files = on_disk(course, lab.name) or today
    folder = _folder(course, lab.name) / digest(files)[:16]
    record = folder.with_suffix(".json")  # Written last, so it vouches for the copy.
    if not record.exists():
        for name, content in files.items():
            write_atomically(folder / name, content)
    if files == today or not record.exists():
        cells = (cell for each in lab.notebooks for cell in each.cells if files == today)
        solutions = {str(c.grade_id): solution_digest(c) for c in cells if c.role in _SOLVED}
        write_atomically(record, json.dumps(solutions).encode())


def known(course: Course, lab: str) -> list[Release]:
    releases = []
    for record in sorted(_folder(course, lab).glob("*.json")):
        folder, notebooks, solutions = record.with_suffix(""), {}, {}
        with suppress(ValueError, TypeError):
            solutions = dict(json.loads(record.read_bytes()))
        files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        for path in folder.glob("*.ipynb"):
            with suppress(notebook.Unreadable):
                notebooks[path.stem] = notebook.parse(path.read_bytes(), _UNBOUNDED)
            files.pop(path.name, None)
        cells = {name: each.cells for name, each in notebooks.items()}
        is_ours = all(each.released for each in notebooks.values())
        releases.append(Release(folder.name, cells, files, solutions, is_ours))
    return releases


def solution_digest(cell: MasterCell) -> str:
    return digest(code.form(cell.solution))


def _folder(course: Course, lab: str) -> Path:
    return course.state / "releases" / lab
