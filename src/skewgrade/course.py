"""A course folder: its settings and where things are in it."""

from __future__ import annotations

import dataclasses
import glob
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from skewgrade.errors import SkewgradeError
from skewgrade.model import Limits, Settings

if TYPE_CHECKING:
    from nbgrader.coursedir import CourseDirectory

CONFIG_FILE = "nbgrader_config.py"
log = logging.getLogger("skewgrade")
Numbers = TypeVar("Numbers", Limits, Settings)


@dataclasses.dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    """nbgrader's view of the folder: `course_id`, `db_url`, `ignore`."""
    config: Config

    @classmethod
    def open(cls, root: Path | None = None) -> Course:
        """The course in `root`, or in the current folder, with the settings nbgrader would read."""
        root = (root or Path.cwd()).resolve()
        if not (root / CONFIG_FILE).is_file() and not (root / "source").is_dir():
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
        from nbgrader.coursedir import CourseDirectory

        return cls(CourseDirectory(config=config), config)

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    @property
    def state(self) -> Path:
        """Our own files, such as stored runs and backups. Only the course's owner can enter."""
        path = self.root / ".skewgrade"
        path.mkdir(mode=0o770 if self.directory.groupshared else 0o700, exist_ok=True)
        return path

    @property
    def unconfined(self) -> bool:
        """`c.Course.unconfined`: what `--unconfined` says to `grade`, for nbgrader's routes."""
        return self.config.Course.get("unconfined") is True

    def private_folders(self) -> list[Path]:
        """What students' code must not read, even if it lies inside Python's own folders."""
        steps = ("source", "submitted", "autograded", "feedback")
        return [self.root, *(self.root / getattr(self.directory, f"{s}_directory") for s in steps)]

    @property
    def limits(self) -> Limits:
        return _numbers(Limits, "c.Limits", self.config.Limits)

    def settings(self, lab: str) -> Settings:
        """`c.Course.seed` and so on, unless `c.Course.labs = {lab: {"seed": 2}}` says otherwise."""
        given = dict(self.config.Course)
        given.pop("unconfined", None)
        given.update(given.pop("labs", {}).get(lab, {}))
        settings = _numbers(Settings, "c.Course", given)
        if settings.folds < 2:
            raise SkewgradeError(f"c.Course.folds in {CONFIG_FILE} must be 2 or more.")
        return settings

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(name, student, lab))

    def labs(self) -> list[str]:
        folders = self._find("source", "*", ".")
        return sorted(name for name, folder in folders.items() if any(folder.glob("*.ipynb")))

    def require_lab(self, name: str) -> str:
        """The lab's name, given it or the path of one of its folders."""
        labs = self.labs()
        if Path(name).name not in labs:
            known = f"This course has: {', '.join(labs)}." if labs else "source/ holds none."
            raise SkewgradeError(f"There is no lab called {name!r}. {known}")
        return Path(name).name

    def submitters(self, lab: str) -> list[str]:
        """The students who have a folder for this lab in `submitted/`."""
        return sorted(self._find("submitted", lab, "*"))

    def _find(self, step: str, lab: str, student: str) -> dict[str, Path]:
        """The folders that match, by the name that stands in place of the star."""
        before, _, after = str(
            self.folder(step, lab.replace("*", "\0"), student.replace("*", "\0"))
        ).partition("\0")
        found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207
        return {
            path.removeprefix(before).removesuffix(after): Path(path)
            for path in found
            if Path(path).is_dir()
        }

    @contextmanager
    def lock(self, lab: str) -> Iterator[None]:
        """Hold this while changing a lab's files or marks. Not re-entrant."""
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


def _numbers(kind: type[Numbers], section: str, given: Mapping[str, Any]) -> Numbers:
    types = {field.name: field.type for field in dataclasses.fields(kind)}
    for name, value in given.items():
        if name not in types:
            raise SkewgradeError(
                f"{section}.{name} in {CONFIG_FILE} is no setting. There are: {', '.join(types)}."
            )
        whole = types[name] == "int"
        is_number = type(value) is int or (type(value) is float and not whole)
        if not is_number or not (value > 0 or (name, value) == ("seed", 0)):
            raise SkewgradeError(
                f"{section}.{name} in {CONFIG_FILE} is {value!r}. "
                f"It must be a positive {'whole ' if whole else ''}number."
            )
    return kind(**given)
