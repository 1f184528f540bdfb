"""Which files beside a lab's notebooks are released, and why the others are not."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote

from skewgrade.course import Course
from skewgrade.execute import versions
from skewgrade.files import digest, write_atomically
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
            cause = _cause_by_name(name, masters) or verdicts.cause(content)
        if cause:
            left_out[name] = cause
        else:
            files[name] = content
    verdicts.store()
    return files, left_out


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

    def __init__(self, course: Course, lab: str, secrets: Sequence[Secret]) -> None:
        self._course, self._name, self._secrets = course, f"searched/{lab}.json", secrets
        self._before: dict[str, str] | None = None
        self._now: dict[str, str] = {}

    def cause(self, content: bytes) -> str:
        if self._before is None:
            self._before = {}
            with suppress(OSError, ValueError, TypeError):
                self._before = dict(json.loads((self._course.state / self._name).read_bytes()))
        key = digest(versions.own_code(), self._secrets, content)
        known = self._before.get(key)
        self._now[key] = cause_by_content(self._secrets, content) if known is None else known
        return self._now[key]

    def store(self) -> None:
        if self._before not in (None, self._now):
            with suppress(OSError):
                write_atomically(self._course.state / self._name, json.dumps(self._now).encode())
