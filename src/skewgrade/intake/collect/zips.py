"""Reading a zip file or a folder: within limits, and with no path that leads outside."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import MB, Limits
from skewgrade.core.untrusted_folder import RECEIPTS, FolderContents, is_clutter, size_fault

_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    read: Callable[[], bytes]
    fault: str = ""


def open_download(download: Path, stack: ExitStack) -> list[Member]:
    try:
        if download.is_dir():
            entries = _in_folder(download)
        else:
            entries = _in_zip(stack.enter_context(zipfile.ZipFile(download)))
        return [entry for entry in entries if not _is_clutter(entry.path)]
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or "it is not a zip file, or is cut short"
        raise SkewgradeError(f"{download} cannot be opened: {cause}. Download it again.") from error


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Member]:
    def read(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as file:
            return file.read(member.file_size)  # Without a size, a false one would not bound it.

    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_NAME:  # Canvas and macOS write UTF-8 without saying so.
            name = name.encode("cp437", "replace").decode(errors="replace")
        fault = ""
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            fault = "is not a regular file"
        elif member.flag_bits & _ENCRYPTED:
            fault = "has a password"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            fault = "is packed in a way whose size cannot be bounded"
        if not name.endswith(("/", "\\")):
            yield Member(name.replace("\\", "/"), member.file_size, partial(read, member), fault)


def _in_folder(root: Path) -> Iterator[Member]:
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in sorted([*folders, *files])):
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode):
                fault = "" if stat.S_ISREG(status.st_mode) else "is not a regular file"
                name = path.relative_to(root).as_posix().encode(errors="replace").decode()
                yield Member(name, status.st_size, path.read_bytes, fault)


def unpack(files: list[tuple[str, Member]], limits: Limits) -> FolderContents:
    """One student's files. A zip file of theirs that holds a notebook is unpacked too."""
    contents = FolderContents()
    room, folders = limits.disk_mb * MB, set[str]()
    queue = sorted(((name, entry, True) for name, entry in files), key=_notebooks_first)
    for count, (name, entry, is_outer) in enumerate(queue):
        if count >= limits.files:
            extra = f"{name} and all after it"
            contents.left_out[extra] = f"went over the limit of {limits.files} files"
            break
        path = PurePosixPath(name)
        # nbgrader's own files would let a student choose the time of the hand-in.
        if _is_clutter(name) or set(path.parts[:1]) & set(RECEIPTS):
            continue
        fault = entry.fault or _path_fault(path, limits) or size_fault(entry.size, room, limits)
        parents = set(map(str, path.parents))
        if not fault and (str(path) in folders or parents & contents.files.keys()):
            fault = "is the name of both a file and a folder"
        try:
            content = b"" if fault else entry.read()
        except _DAMAGE:
            fault = "is damaged in the download"
        if fault:
            contents.left_out[name] = fault
            continue
        room -= len(content)
        if inner := _inner_entries(name, content) if is_outer else []:
            queue += sorted(((each.path, each, False) for each in inner), key=_notebooks_first)
            continue
        if contents.files.get(str(path), content) != content:  # Keep both. Intake compares them.
            path = path.with_name(f"{count}-{path.name}")
        contents.files[str(path)] = content
        folders |= parents
    return contents


def _inner_entries(name: str, content: bytes) -> list[Member]:
    try:
        entries = (
            list(_in_zip(zipfile.ZipFile(io.BytesIO(content))))
            if name.lower().endswith(".zip")
            else []
        )
    except _DAMAGE:
        return []
    return entries if any(entry.path.lower().endswith(".ipynb") for entry in entries) else []


def _path_fault(path: PurePosixPath, limits: Limits) -> str:
    if path.is_absolute() or not path.parts or ".." in path.parts:
        return "would lie outside the student's folder"
    if len(path.parts) > limits.nesting + 1:
        return f"is over {limits.nesting} folders deep"
    is_long = len(bytes(path)) > 1000 or any(len(part.encode()) > 240 for part in path.parts)
    return "has too long a name" if is_long else ""


def _notebooks_first(item: tuple[str, Member, bool]) -> bool:
    return not item[0].lower().endswith(".ipynb")


def _is_clutter(path: str) -> bool:
    return any(map(is_clutter, path.split("/")))
