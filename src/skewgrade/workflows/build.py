"""Writing `release/` for a lab that has been proved."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import nbformat

from skewgrade.core.course import CONFIG_FILE, Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import SETTINGS_TAG, Lab, Role, Settings
from skewgrade.gradebook import open_book
from skewgrade.grading import proof
from skewgrade.grading.grade_notebook import NotebookGrader, Runner
from skewgrade.lab import master, release_folder, settings_cell
from skewgrade.lab.secrets import require_clean
from skewgrade.sandbox.launcher import Launcher
from skewgrade.sandbox.pool import Pool
from skewlab import data

log = logging.getLogger("skewgrade")


def build_all(
    course: Course, names: Sequence[str], launcher: Launcher | None = None
) -> Iterator[Lab]:
    """Prove the labs side by side, and release each that holds."""
    labs = [_load(course, course.require_lab(name)) for name in names]
    for name in sorted(course.config.Course.get("labs", {}).keys() - set(course.labs())):
        log.warning("c.Course.labs in %s has settings for %r, which is no lab.", CONFIG_FILE, name)
    for lab in labs:
        require_clean(lab)
    upgrade_gradebook(course)
    first = Pool(course.limits, course.private_paths(), launcher)
    # A pool for each lab, which is graded later with every library that its solution met here.
    pools = [first, *(first.sibling() for _ in labs[1:])]
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        for pool in pools:
            stack.enter_context(pool)
        # Only the instructor's own code runs, so a machine that cannot confine will do.
        confined = not first.confinement_fault()

        def prove(lab: Lab, pool: Pool) -> Lab:
            with course.lock(lab.name), pool:
                proof.prove(NotebookGrader(course, lab, Runner(pool.run, confined)))
            return lab

        # The longest first, as the others fit in beside it.
        in_turn = zip(sorted(labs, key=_size, reverse=True), pools, strict=False)
        proofs = {lab.name: threads.submit(prove, lab, pool) for lab, pool in in_turn}
        for lab in (proofs[each.name].result() for each in labs):
            with course.lock(lab.name), open_book(course) as book:
                book.sync(lab)
                release_folder.write(course, lab)
            yield lab


def _size(lab: Lab) -> int:
    return sum(len(cell.solution) for cell in lab.having(Role.TEST).values())


def upgrade_gradebook(course: Course) -> None:
    """Call this before proving a lab, which replaces the stored runs that an upgrade reads."""
    if course.gradebook.exists():
        with open_book(course):
            pass


def listing(lab: Lab) -> list[str]:
    """What the release holds and what was kept out of it, a line for each file."""
    released = [*(f"{notebook.name}.ipynb" for notebook in lab.notebooks), *lab.files]
    lines = [f"  released: {name}" for name in released]
    return lines + [f"  left out: {name}, as {why}" for name, why in lab.left_out.items()]


def _load(course: Course, name: str) -> Lab:
    if isinstance(dataset := course.settings(name).dataset, int):
        # Among the lab's files, so that neither students nor their graded code need a network.
        data.fetch(dataset, course.folder("source", name))
    lab = master.load(course, name)
    for path in course.notebooks(name):
        _require_heeded(path, lab)
    return lab


def _require_heeded(path: Path, lab: Lab) -> None:
    """Refuse a setting that the author typed into the notebook, and that the config would undo."""
    cells = nbformat.convert(nbformat.reader.reads(path.read_bytes()), 4).cells
    text = "\n".join(c.source for c in cells if SETTINGS_TAG in c.metadata.get("tags", ()))
    for name, typed in asdict(settings_cell.read(text, lab.settings)).items():
        if typed not in (used := getattr(lab.settings, name), usual := getattr(Settings(), name)):
            raise SkewgradeError(
                f"{path} has {name.upper()} = {typed!r}, but students would get the course's "
                f"{used!r}. To use yours, put c.Course.labs = { ({lab.name: {name: typed}}) } into "
                f"{CONFIG_FILE}. Or else set it back to {usual!r}."
            )
