"""A lab in the exchange: what students fetch, and the record by which a copy is corrected."""

import copy
import json
import shutil
import uuid
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import swap, write_atomically
from skewgrade.core.model import STATE, Lab
from skewgrade.lab import master, release_folder
from skewgrade.lab.release_folder import version
from skewlab.releases import RECORD, file_digest


def publish(course: Course, lab: Lab, folder: Path) -> None:
    """Make `folder` hold the lab's release/, in one step, if that is still clean."""
    with course.lock(lab.name):
        release_folder.require_clean_on_disk(course, lab)
        release_folder.remember(course, lab)
        files, known = release_folder.on_disk(course, lab.name), defaultdict(set)
        for kept in filter(Path.is_dir, release_folder.kept_folder(course, lab.name).iterdir()):
            for name, content in release_folder.read(course, kept).items():
                known[name].add(file_digest(content))
        record = {
            "files": {name: file_digest(content) for name, content in files.items()},
            "known": {name: sorted(digests) for name, digests in known.items()},
        }
        if version(files) == version(release_folder.contents(lab)):
            source = release_folder.read(course, course.folder("source", lab.name))
            _replace(_with_kept_source(course).folder("source", lab.name), source, course.state)
        # Not staged in outbound/, where Assignment List would take it for a lab.
        published = {**files, RECORD: json.dumps(record).encode()}
        _replace(folder, published, folder.parents[1], course.directory.groupshared)


def as_released(course: Course, name: str) -> tuple[Course, Lab]:
    """The lab with today's tests, unless source/ has a draft that students have not seen.

    It is then as it was when it went out, and comes with a course whose source/ is that copy.
    """
    out = version(release_folder.read(course, course.outbound(name)))
    for each in (course, _with_kept_source(course)):
        with suppress(SkewgradeError):
            if version(release_folder.contents(lab := master.load(each, name))) == out:
                return each, lab
    return course, master.load(course, name)


def is_behind(course: Course, lab: str) -> bool:
    """Whether students have been given another version than release/ holds."""
    out = release_folder.read(course, course.outbound(lab))
    return bool(out) and out != release_folder.on_disk(course, lab)


def needs_correction(course: Course, lab: str) -> bool:
    """Whether it is behind by more than its limits, so that students will be told."""
    out = release_folder.read(course, course.outbound(lab))
    return version(out) != version(release_folder.on_disk(course, lab))


def _with_kept_source(course: Course) -> Course:
    directory = copy.copy(course.directory)
    directory.source_directory = f"{STATE}/released-source"
    return replace(course, directory=directory)


def _replace(folder: Path, files: dict[str, bytes], scratch: Path, is_shared: bool = False) -> None:
    """Make a folder hold these files alone, in one step, and readable whatever the umask."""
    staged = scratch / f".{uuid.uuid4().hex}.partial"
    folder_mode, file_mode = (0o2775, 0o664) if is_shared else (0o755, 0o644)
    try:
        for name, content in files.items():
            write_atomically(staged / name, content)
        for path in (staged, *staged.rglob("*")):
            path.chmod(folder_mode if path.is_dir() else file_mode)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if not swap(staged, folder):
            shutil.rmtree(folder, ignore_errors=True)
            staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
