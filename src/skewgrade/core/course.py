"""A course folder: its settings and where things are in it."""

import dataclasses
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import STATE, Limits, Settings

CONFIG_FILE = "nbgrader_config.py"
_NOT_NUMBERS = ("unconfined", "public", "data_folders", "tries", "shortcuts")
_DATA_FILE = r"(\w[\w .()-]*/)*\w[\w .()-]*\.\w+"
_ANY = "\0"
"""Stands for any name in a path, since no real name can hold it."""
log = logging.getLogger("skewgrade")


@dataclasses.dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    """nbgrader's view of the folder: `course_id`, `db_url`, `ignore`."""
    config: Config

    @classmethod
    def open(cls, root: Path | None = None) -> Course:
        """The course in `root`, or in the current folder, with the settings nbgrader would read."""
        root = (root or Path.cwd()).resolve()
        if not is_course(root):
            raise SkewgradeError(
                f"{root} is not a course folder: it has neither {CONFIG_FILE} nor source/. "
                "Change to a course's folder, or make one with `skewgrade init DIR`."
            )
        config = Config({"CourseDirectory": {"root": str(root)}})
        for folder in [*reversed(jupyter_config_path()), str(root)]:
            path = Path(folder, CONFIG_FILE)
            if path.is_file():
                try:
                    config.merge(PyFileConfigLoader(str(path)).load_config())
                except Exception as error:
                    raise SkewgradeError(f"{path} has a fault: {error!r}. Mend it.") from error
        config.CourseDirectory.root = str(root / config.CourseDirectory.root)
        return cls(CourseDirectory(config=config), config)

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    @property
    def state(self) -> Path:
        """Our own files, such as stored runs and backups. Only the course's owner can enter."""
        path = self.root / STATE
        path.mkdir(mode=0o770 if self.directory.groupshared else 0o700, exist_ok=True)
        return path

    @property
    def exchange(self) -> Path:
        """The course's folder in nbgrader's exchange. It need not exist."""
        root = self.config.Exchange.get("root", Exchange.root.default_value)
        return Path(root, self.directory.course_id)

    def outbound(self, lab: str) -> Path:
        """Where students fetch a lab from, once it is released."""
        return self.exchange / "outbound" / lab

    @property
    def unconfined(self) -> bool:
        """`c.Course.unconfined`: what `--unconfined` says to `grade`, for nbgrader's routes."""
        return self.config.Course.get("unconfined") is True

    def shortcuts(self, lab: str) -> bool:
        """`c.Course.shortcuts`: whether a slow call that the lab has made is served to students."""
        return self._for_lab(lab).get("shortcuts") is not False

    @property
    def gradebook(self) -> Path:
        found = re.fullmatch(r"sqlite(?:\+\w+)?:///([^?]+).*", self.directory.db_url)
        if not found or found[1] == ":memory:":
            raise SkewgradeError(
                f"c.CourseDirectory.db_url in {CONFIG_FILE} names no SQLite file, and skewgrade "
                "uses no other database. Remove that line, or give sqlite:///PATH."
            )
        return self.root / found[1]

    def private_paths(self) -> list[Path]:
        """All that students must not read: the course's folder, source/, and its other parts.

        Settings and links can put any of those parts outside it.
        """
        steps = ("source", "submitted", "autograded", "feedback")
        names = [*(getattr(self.directory, f"{step}_directory") for step in steps), STATE, ".git"]
        labs = (self.folder("source", lab) for lab in self.labs())
        paths = (self.root, *(self.root / name for name in names), *labs, self.gradebook)
        return [path.resolve() for path in paths]

    @property
    def limits(self) -> Limits:
        return _numbers(Limits, "c.Limits", self.config.Limits)

    def settings(self, lab: str) -> Settings:
        """A lab's seed, folds and data set: from `c.Course.labs[lab]`, or else `c.Course`."""
        self.tries(lab)  # A fault in it should stop `build`, and not only the hub's hints.
        given = {k: v for k, v in self._for_lab(lab).items() if k not in _NOT_NUMBERS}
        file = given.pop("dataset") if isinstance(given.get("dataset"), str) else None
        settings = _numbers(Settings, "c.Course", given)
        if file is not None:
            if not re.fullmatch(_DATA_FILE, file):
                raise SkewgradeError(
                    f"c.Course.dataset in {CONFIG_FILE} is {file!r}. It must be an id on OpenML, "
                    "without quotes, or the name of a CSV or ARFF file in the lab's folder."
                )
            settings = dataclasses.replace(settings, dataset=file)
        if settings.folds < 2:
            raise SkewgradeError(f"c.Course.folds in {CONFIG_FILE} must be 2 or more.")
        return settings

    def tries(self, lab: str) -> int:
        """How many times a hub gives each student hints on a lab before it is due."""
        tries = self._for_lab(lab).get("tries", 0)
        if type(tries) is not int or tries < 0:
            raise SkewgradeError(
                f"`tries` in {CONFIG_FILE} is {tries!r}. It must be a whole number, or 0 for none."
            )
        return tries

    def public(self, lab: str) -> set[str]:
        """The files and cells that students are meant to have, though they repeat a secret."""
        return set(self._listed(lab, "public"))

    def students_files(self, lab: str) -> tuple[str, ...]:
        """The lab's files that students are meant to edit, as nbgrader's setting names them."""
        return tuple(self.config.Autograde.get("exclude_overwriting", {}).get(lab, ()))

    def data_folders(self, lab: str) -> list[Path]:
        """The folders outside the lab that its code may read."""
        folders = [(self.root / name).resolve() for name in self._listed(lab, "data_folders")]
        for folder in folders:
            root, source, *parts = self.private_paths()  # Data may stand beside the labs.
            fault = "" if folder.is_dir() else "is no folder"
            holds = any(path.is_relative_to(folder) for path in (root, source, *parts, Path.home()))
            if holds or any(map(folder.is_relative_to, parts)):
                fault = "holds what students' code must not read. Move the data elsewhere"
            if fault:
                raise SkewgradeError(f"{folder}, of `data_folders` in {CONFIG_FILE}, {fault}.")
        return sorted(folders)

    def _listed(self, lab: str, setting: str) -> list[str]:
        names = self._for_lab(lab).get(setting, [])
        if not isinstance(names, list | tuple | set):
            raise SkewgradeError(f"`{setting}` in {CONFIG_FILE} is {names!r}. It must be a list.")
        return list(map(str, names))

    def _for_lab(self, lab: str) -> dict[str, Any]:
        given = dict(self.config.Course)
        given.update(given.pop("labs", {}).get(lab, {}))
        return given

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """A lab's folder for one `step`: source, release, submitted, autograded or feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(name, student, lab))

    def labs(self) -> list[str]:
        return [lab for lab in _names(self.folder("source", _ANY)) if self.notebooks(lab)]

    def notebooks(self, lab: str) -> list[Path]:
        """The notebooks in a lab's source folder, but for editors' locks and other hidden files."""
        paths = self.folder("source", lab).glob("*.ipynb")
        return sorted(path for path in paths if not path.name.startswith("."))

    def require_lab(self, name: str) -> str:
        """The lab's name, given it or the path of one of its folders."""
        labs = self.labs()
        if Path(name).name not in labs:
            known = f"This course has: {', '.join(labs)}." if labs else "source/ holds none."
            raise SkewgradeError(f"There is no lab called {name!r}. {known}")
        return Path(name).name

    def submitters(self, lab: str, named: Iterable[str] | None = None) -> list[str]:
        """The students who have a folder for this lab in `submitted/`, or those of them named."""
        students = _names(self.folder("submitted", lab, _ANY))
        if unknown := sorted(set(named or ()) - set(students)):
            folder = self.folder("submitted", lab, unknown[0])
            raise SkewgradeError(f"{unknown[0]!r} has not handed in {lab}: there is no {folder}.")
        return students if named is None else sorted(set(named))

    def chosen_labs(self) -> list[str]:
        """The labs that an nbgrader command names, which may be by a pattern."""
        asked = self.directory.assignment_id
        return _matching(self.labs(), asked) or [self.require_lab(asked)]

    def chosen_students(self, students: Iterable[str]) -> list[str]:
        """The students whom nbgrader's `--student` and `student_id_exclude` ask for."""
        excluded = self.directory.student_id_exclude.split(",")
        asked = _matching(students, self.directory.student_id or "*")
        return [student for student in asked if student not in excluded]

    @contextmanager
    def lock(self, lab: str) -> Iterator[None]:
        """Keep other runs from changing a lab's files or marks meanwhile. Not re-entrant."""
        lock = FileLock(self.state / f"{lab}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Another run is working on %s. Waiting for it to end.", lab)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def _matching(names: Iterable[str], typed: str) -> list[str]:
    """nbgrader takes a pattern where it takes a name. What is somebody's name is no pattern."""
    names = list(names)
    return [typed] if typed in names else [name for name in names if fnmatchcase(name, typed)]


def _names(folder: Path) -> list[str]:
    """The names that make this an existing folder, in place of `_ANY`."""
    level = next(path for path in reversed([folder, *folder.parents]) if _ANY in path.name)
    before, _, after = level.name.partition(_ANY)
    entries = [path.name for path in level.parent.iterdir()] if level.parent.is_dir() else []
    names = (entry.removeprefix(before).removesuffix(after) for entry in entries)
    return sorted(
        name
        for name in set(names)
        if not name.startswith(".") and Path(str(folder).replace(_ANY, name)).is_dir()
    )


def _numbers[Numbers: (Limits, Settings)](
    kind: type[Numbers], section: str, given: Mapping[str, Any]
) -> Numbers:
    types = {field.name: field.type for field in dataclasses.fields(kind)}
    for name, value in given.items():
        if name not in types:
            raise SkewgradeError(
                f"{section}.{name} in {CONFIG_FILE} is no setting. There are: {', '.join(types)}."
            )
        whole = types[name] is not float
        is_number = type(value) is int or (type(value) is float and not whole)
        if not is_number or not (value > 0 or (name, value) == ("seed", 0)):
            raise SkewgradeError(
                f"{section}.{name} in {CONFIG_FILE} is {value!r}. "
                f"It must be a positive {'whole ' if whole else ''}number."
            )
    return kind(**given)


def is_course(root: Path) -> bool:
    return (root / CONFIG_FILE).is_file() or (root / "source").is_dir()
