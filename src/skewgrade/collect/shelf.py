"""Putting a hand-in into `submitted/` in one step, and keeping the one that it replaces."""

import ctypes
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.files import digest, write_atomically
from skewgrade.intake.folder import LEFT_OUT, Contents, load
from skewgrade.intake.notes import shorten

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@dataclass
class Report:
    new: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Whatever was not collected, or was not collected as it claimed, and why."""

    def summary(self, lab: str) -> str:
        counts = f"{len(self.new)} new, {len(self.replaced)} replaced"
        return f"{lab}: {counts}, {len(self.unchanged)} unchanged."


def earlier_folder(course: Course, lab: str) -> Path:
    return course.state / "earlier" / lab


class Shelf:
    def __init__(self, course: Course, lab: str, ledger: dict[str, dict[str, str]]) -> None:
        self._course, self._lab = course, lab
        self._collected = ledger.setdefault("collected", {})
        self.first_seen = ledger.setdefault("first_seen", {})
        """When each hand-in of the exchange was made, by a digest of its name and content."""
        self.report = Report()

    def folder(self, student: str) -> Path:
        return self._course.folder("submitted", self._lab, student)

    def has_collected(self, student: str) -> bool:
        return student in self._collected

    def put(self, student: str, contents: Contents) -> None:
        files = {p: data for p, data in contents.files.items() if p.split("/")[0] != LEFT_OUT}
        if contents.left_out:
            lines = [f"{shorten(path)} {why}." for path, why in sorted(contents.left_out.items())]
            self.report.remarks += [f"{student}: left out, {line}" for line in lines]
            files[LEFT_OUT] = "\n".join(lines).encode()
        folder, stamp = self.folder(student), digest(files)
        exists = os.path.lexists(folder)
        # Going by what was last collected spares a file that the instructor has since mended.
        if exists and (
            self._collected.get(student) == stamp
            or load(folder, self._course.limits).files == files
        ):
            self.report.unchanged.append(student)
        else:
            self._replace(student, folder, files)
            (self.report.replaced if exists else self.report.new).append(student)
        self._collected[student] = stamp

    def _replace(self, student: str, folder: Path, files: dict[str, bytes]) -> None:
        staged = folder.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            staged.mkdir(parents=True)
            for path, content in files.items():
                (staged / path).parent.mkdir(parents=True, exist_ok=True)
                (staged / path).write_bytes(content)
            if self._course.directory.groupshared:
                for each in (staged, *staged.rglob("*")):
                    each.chmod(0o2770 if each.is_dir() else 0o660)
        except OSError:
            shutil.rmtree(staged, ignore_errors=True)
            raise
        if not os.path.lexists(folder):
            staged.rename(folder)
            return
        now = f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S.%fZ}"
        kept = earlier_folder(self._course, self._lab) / student / now
        kept.parent.mkdir(parents=True, exist_ok=True)
        if _swap(staged, folder):
            shutil.move(staged, kept)
        else:
            shutil.move(folder, kept)
            staged.rename(folder)


@contextmanager
def open_shelf(course: Course, lab: str) -> Iterator[Shelf]:
    path = course.state / "collected" / f"{lab}.json"
    try:
        with course.lock(lab):
            ledger = json.loads(path.read_bytes()) if path.exists() else {}
            try:
                yield Shelf(course, lab, ledger)
            finally:
                write_atomically(path, json.dumps(ledger).encode())
    except OSError as error:
        raise SkewgradeError(
            f"Collecting stopped at {error.filename or lab}: {error.strerror}. "
            "No submission is half written. Mend that, and collect again."
        ) from error


def _swap(one: Path, other: Path) -> bool:
    """Exchange two folders in one step, where the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0
