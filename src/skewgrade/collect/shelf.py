"""Putting a hand-in into `submitted/` in one step, and keeping the one that it replaces."""

import ctypes
import json
import logging
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from skewgrade.collect import earlier_work
from skewgrade.course import Course
from skewgrade.errors import SkewgradeError
from skewgrade.files import digest, write_atomically
from skewgrade.intake.folder import LEFT_OUT, TIMESTAMP, UNDATED, Contents, load
from skewgrade.intake.notes import shorten

log = logging.getLogger("skewgrade")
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

    def put(self, student: str, contents: Contents, undated: str = "") -> None:
        """`undated` says why work that bears no time may be late."""
        files = {
            path: data
            for path, data in contents.files.items()
            if path.split("/")[0] not in (LEFT_OUT, UNDATED)
        }
        if contents.left_out:
            lines = [f"{shorten(path)} {why}." for path, why in sorted(contents.left_out.items())]
            self.report.remarks += [f"{student}: left out, {line}" for line in lines]
            files[LEFT_OUT] = "\n".join(lines).encode()
        folder, stamp = self.folder(student), digest(files)
        exists = os.path.lexists(folder)
        # Going by what was last collected spares a file that the instructor has since mended.
        is_same = exists and self._collected.get(student) == stamp
        present = {} if is_same else load(folder, self._course.limits).files
        by_hand = () if TIMESTAMP in files else (TIMESTAMP, UNDATED)
        if is_same or (exists and files == {p: c for p, c in present.items() if p not in by_hand}):
            self.report.unchanged.append(student)
            if undated and not folder.is_symlink():
                write_atomically(folder / UNDATED, undated.encode())
        else:
            if not undated and present.keys() & by_hand:
                undated = "It bears no time, and replaced work that was late or had one."
            if by_hand and TIMESTAMP in present:
                self.report.remarks.append(
                    f"{student}: the new upload has no time. The {TIMESTAMP} of the last one is "
                    "kept with it, and no longer counts."
                )
            self._replace(student, folder, files | ({UNDATED: undated.encode()} if undated else {}))
            (self.report.replaced if exists else self.report.new).append(student)
        self._collected[student] = stamp

    def keep(self, student: str, contents: Contents) -> None:
        """Put a hand-in among the student's earlier work, though it was never the newest."""
        place = earlier_work.new_place(self._course, self._lab, student)
        for path, content in contents.files.items():
            write_atomically(place / path, content)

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
        kept = earlier_work.new_place(self._course, self._lab, student)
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
            ledger = _ledger(path)
            try:
                yield Shelf(course, lab, ledger)
            finally:
                write_atomically(path, json.dumps(ledger).encode())
    except OSError as error:
        raise SkewgradeError(
            f"Collecting stopped at {error.filename or lab}: {error.strerror}. "
            "No submission is half written. Mend that, and collect again."
        ) from error


def _ledger(path: Path) -> dict[str, dict[str, str]]:
    """Without it, collecting compares contents, and keeps whatever it replaces."""
    try:
        parts = json.loads(path.read_bytes()).items()
        ledger = {name: {key: str(text) for key, text in part.items()} for name, part in parts}
        for time in ledger.get("first_seen", {}).values():
            datetime.fromisoformat(time)
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        log.warning("%s was damaged, and is made again.", path)
        return {}
    return ledger


def _swap(one: Path, other: Path) -> bool:
    """Exchange two folders in one step, where the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0
