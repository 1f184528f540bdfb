"""Which files beside a lab's notebooks are released, and why the others are not."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from skewgrade.core import code
from skewgrade.core.course import Course
from skewgrade.core.files import digest, read_cache, write_cache
from skewgrade.core.model import STATE, Lab, Master, MasterCell, Role, Secret
from skewgrade.core.software import own_code
from skewgrade.core.untrusted_folder import CHECKPOINTS, is_clutter
from skewgrade.lab import searchable_text
from skewgrade.lab.secrets import MARKED, how_to_allow, leak

_IMPLIED = re.compile(r".*\.jar|openml-\d+\.arff\.gz")
"""The files that `skewlab` finds without being told their names."""
_MOSTLY = 4
"""How many times as long as an answer a file must be, not to be mostly that answer."""


def choose(
    course: Course, lab: str, masters: Sequence[Master], secrets: Sequence[Secret]
) -> tuple[dict[str, bytes], dict[str, bytes], dict[str, str]]:
    """A lab's `files`, `hidden_files` and `left_out`."""
    files, left_out = {}, {}
    cells = [cell for master in masters for cell in master.cells]
    used = "\n".join(_students_side(cells))
    notebooks, public = {f"{master.name}.ipynb" for master in masters}, course.public(lab)
    searched = _SearchCache(course, lab, secrets)
    for name, path, cause in walk(course, course.folder("source", lab)):
        if name in notebooks:
            continue
        content = b"" if cause else path.read_bytes()
        if not cause and name not in public:
            cause = _cause_by_name(name, masters)
            cause = cause or searched.cause(digest(content), path, is_named(name, used))
        if cause:
            left_out[name] = cause
        else:
            files[name] = content
    searched.store()
    causes = _for_tests(files, cells)
    kept = sorted(causes.keys() - public - set(course.students_files(lab)))
    return files, {n: files.pop(n) for n in kept}, left_out | {n: causes[n] for n in kept}


def _for_tests(files: Mapping[str, bytes], cells: Sequence[MasterCell]) -> dict[str, str]:
    """The files that hold no secret's text, and yet are for the references alone, with why."""
    has_challenge, said = any(cell.is_challenge for cell in cells), _students_side(cells)
    scripts = [
        content.decode(errors="ignore")
        for name, content in files.items()
        if name.endswith(".py") and (not has_challenge or is_named(name, "\n".join(said)))
    ]
    lessons = _students_side(cell for cell in cells if cell.cell_type == "code")
    used, run = "\n".join([*said, *scripts]), "\n".join(map(code.form, [*lessons, *scripts]))
    plain = "\n".join(c.solution for c in cells if c.role is Role.TEST and not c.probes)
    checks = "\n".join(c.solution for c in cells if c.probes)
    causes = {}
    for name in files:
        # A plain test may share its data with the lesson, under a name that is put together. What
        # a `check` reads is a reference, unless the lesson's own code names it too.
        is_opened = is_named(name, run) and all(part in run for part in Path(name).parent.parts)
        if (is_named(name, plain) and not may_be_used(name, used)) or (
            is_named(name, checks) and not is_opened
        ):
            causes[name] = "only hidden tests use it"
        elif has_challenge and not (is_named(name, used) or _IMPLIED.fullmatch(name)):
            # No search could tell a copy of the labels, or the script that made them.
            causes[name] = "the lab has a challenge, and its lesson does not name this file"
    return causes


def _students_side(cells: Iterable[MasterCell]) -> list[str]:
    """All that a student's notebook may say or do, by the lesson and the solution."""
    return [t for c in cells for t in (c.solution * c.is_students, c.source, *c.probes)]


def is_named(file: str, text: str) -> bool:
    """Whether code or prose mentions a file, or imports it."""
    path = Path(file)
    module = rf"(?m)^\s*(import|from)\s[^\n#]*\b{re.escape(path.stem)}\b"
    is_imported = path.suffix == ".py" and re.search(module, text)
    return bool(is_imported or re.search(rf"(?<![\w-]){re.escape(path.name)}(?!\w)", text))


def may_be_used(file: str, text: str) -> bool:
    """Whether code could reach a file, also through its folder or by a name put together."""
    parts = {*Path(file).parent.parts, Path(file).stem, "glob", "listdir", "iterdir", "scandir"}
    return any(re.search(rf"(?<![\w-]){re.escape(part)}(?!\w)", text) for part in parts)


def data_folders(
    course: Course, lab: str, secrets: Sequence[Secret]
) -> tuple[dict[str, str], list[str]]:
    """A digest of each folder that the lab's code may read, by path; and the leaks in them.

    Such data can be large, so a file's size and time stand for its content.
    """
    folders, leaks = {}, []
    searched, public = _SearchCache(course, f"data/{lab}", secrets), course.public(lab)
    for folder in course.data_folders(lab):
        keys = []
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name, status = path.relative_to(folder.parent).as_posix(), path.stat()
            keys.append(digest(name, status.st_size, status.st_mtime_ns))
            if name not in public and (cause := searched.cause(keys[-1], path, True)):
                leaks.append(f"Students' code could read {name}, and {cause}")
        folders[str(folder)] = digest(keys)
    searched.store()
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
            yield (
                name,
                path,
                "" if path.is_file() else "it is a link to a folder, or no regular file",
            )


def withheld(lab: Lab, errors: Iterable[str]) -> list[str]:
    """The files for want of which these errors of the solution arose, each with why it is kept."""
    text = "\n".join(errors)
    return [
        f"{name} is kept from students and from grading, as {why}. {how_to_allow(lab.name)}"
        for name, why in lab.left_out.items()
        if re.search(rf"""['"/]{re.escape(name.removesuffix(".py"))}['"/]""", text)
    ]


def cause_by_content(secrets: Sequence[Secret], content: bytes, is_used: bool = False) -> str:
    """Why a file's content keeps it from students, if it does. The lab calls for one `is_used`."""

    def may_share(secret: Secret) -> bool:
        is_much_longer = len(content) > _MOSTLY * sum(map(len, secret.pieces))
        is_code = secret.role is Role.ANSWER
        return not secret.name.startswith(MARKED) and (is_used or (is_code and is_much_longer))

    try:
        secret = leak(secrets, [content], may_share=may_share)
    except searchable_text.TooLarge:
        return f"it unpacks to over {searchable_text.MOST_MB} MB, or too deeply to be searched"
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


class _SearchCache:
    """What the search said of each file. Kept, as every command reads the lab and data is large."""

    def __init__(self, course: Course, name: str, secrets: Sequence[Secret]) -> None:
        self._course, self._name, self._secrets = course, f"searched/{name}.json", secrets
        self._now: dict[str, str] = {}

    @cached_property
    def _stamp(self) -> str:
        return digest(own_code(), self._secrets)

    @cached_property
    def _before(self) -> dict[str, str]:
        return read_cache(self._course.root / STATE / self._name, self._stamp) or {}

    def cause(self, content: str, path: Path, is_used: bool) -> str:
        """Why a file is kept from students, if it is. `content` is a digest that follows it."""
        key = f"{content} {is_used}"
        if (cause := self._before.get(key)) is None:
            cause = cause_by_content(self._secrets, path.read_bytes(), is_used)
        self._now[key] = cause
        return cause

    def store(self) -> None:
        if self._now and self._now != self._before:
            with suppress(OSError):
                write_cache(self._course.state / self._name, self._now, self._stamp)
