"""Which files beside a lab's notebooks are released, and why the others are not."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from skewgrade.course import STATE, Course
from skewgrade.execute import versions
from skewgrade.files import digest, read_cache, write_cache
from skewgrade.intake.folder import CHECKPOINTS, is_clutter
from skewgrade.model import Lab, Master, Secret
from skewgrade.publish import texts
from skewgrade.publish.secrets import how_to_allow, leak

_BY_CONTENT = ("it holds", "it unpacks")


def choose(
    course: Course, lab: str, masters: Sequence[Master], secrets: Sequence[Secret]
) -> tuple[dict[str, bytes], dict[str, str]]:
    """By relative path, the content of each file that goes out, and why each other stays."""
    files, left_out = {}, {}
    notebooks, public = {f"{master.name}.ipynb" for master in masters}, course.public(lab)
    verdicts = _Verdicts(course, lab, secrets)
    for name, path, cause in walk(course, course.folder("source", lab)):
        if name in notebooks:
            continue
        content = b"" if cause else path.read_bytes()
        if not cause and name not in public:
            cause = _cause_by_name(name, masters) or verdicts.cause(digest(content), path)
        if cause:
            left_out[name] = cause
        else:
            files[name] = content
    verdicts.store()
    return files, left_out


def data_folders(
    course: Course, lab: str, secrets: Sequence[Secret]
) -> tuple[dict[str, str], list[str]]:
    """By path, a digest of each folder that the lab's code may read; and the leaks in them.

    Such data can be large, so a file's size and time stand for its content.
    """
    folders, leaks = {}, []
    verdicts, public = _Verdicts(course, f"data/{lab}", secrets), course.public(lab)
    for folder in course.data_folders(lab):
        keys = []
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name, status = path.relative_to(folder.parent).as_posix(), path.stat()
            keys.append(digest(name, status.st_size, status.st_mtime_ns))
            if name not in public and (cause := verdicts.cause(keys[-1], path)):
                leaks.append(f"Students' code could read {name}, and {cause}")
        folders[str(folder)] = digest(keys)
    verdicts.store()
    return folders, leaks


def walk(course: Course, folder: Path, prefix: str = "") -> Iterator[tuple[str, Path, str]]:
    """Each entry's relative path and path, and why it is passed over, if it is."""
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.name == CHECKPOINTS or is_clutter(path.name):
            yield name, path, "a program left it behind"
        elif any(fnmatch(path.name, pattern) for pattern in course.directory.ignore):
            yield name, path, "c.CourseDirectory.ignore names it"
        elif path.is_dir() and not path.is_symlink():
            yield from walk(course, path, f"{name}/")
        else:
            yield name, path, "" if path.is_file() else "it is not a regular file"


def withheld(lab: Lab) -> str:
    """For a lab that fails, the files that it names and that students would not get."""
    code = "\n".join(cell.solution for master in lab.notebooks for cell in master.cells)
    needed = [
        f"\n{name} is kept from students and from grading, as {why}."
        for name, why in lab.left_out.items()
        if why.startswith(_BY_CONTENT) and Path(name).name.partition(".")[0] in code
    ]
    return "".join(needed) + f" {how_to_allow(lab.name)}" * bool(needed)


def cause_by_content(secrets: Sequence[Secret], content: bytes) -> str:
    try:
        secret = leak(secrets, [content])
    except texts.TooLarge:
        return f"it unpacks to over {texts.MOST_MB} MB, or too deeply to be searched"
    return secret and f"it holds {secret}"


def _cause_by_name(name: str, masters: Collection[Master]) -> str:
    if ".ipynb" in name.rpartition("/")[2].lower():
        return "it is a copy of a notebook, or a notebook outside the lab's own folder"
    prose = [cell for master in masters for cell in master.cells if cell.cell_type == "markdown"]
    spellings = "|".join(map(re.escape, {name, quote(name)}))
    picture = re.compile(rf"""(!\[[^\]]*\]\(<?|src=["'])(\./)?({spellings})[)>"' ]""")
    is_mentioned = any(re.search(spellings, c.source) for each in masters for c in each.cells)
    if not is_mentioned and any(picture.search(cell.solution) for cell in prose):
        return "only a model answer or a mark scheme shows it"
    return ""


class _Verdicts:
    """What the search said of each file. Kept, as every command reads the lab and data is large."""

    def __init__(self, course: Course, name: str, secrets: Sequence[Secret]) -> None:
        self._course, self._name, self._secrets = course, f"searched/{name}.json", secrets
        self._now: dict[str, str] = {}

    @cached_property
    def _stamp(self) -> str:
        return digest(versions.own_code(), self._secrets)

    @cached_property
    def _before(self) -> dict[str, str]:
        return read_cache(self._course.root / STATE / self._name, self._stamp) or {}

    def cause(self, key: str, path: Path) -> str:
        """`key` changes whenever the file does."""
        known = self._before.get(key)
        self._now[key] = (
            cause_by_content(self._secrets, path.read_bytes()) if known is None else known
        )
        return self._now[key]

    def store(self) -> None:
        if self._now and self._now != self._before:
            with suppress(OSError):
                write_cache(self._course.state / self._name, self._now, self._stamp)
