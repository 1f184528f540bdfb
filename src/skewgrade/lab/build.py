"""Writing `release/` for a lab that has been proved."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from skewgrade.course import Course
from skewgrade.examiner import Examiner
from skewgrade.execute.pool import Pool
from skewgrade.files import write_atomically
from skewgrade.lab import master, proof, releases
from skewgrade.model import Lab, Settings
from skewgrade.publish.secrets import require_clean
from skewgrade.record import open_book


def build_all(course: Course, names: Sequence[str]) -> Iterator[Lab]:
    """Prove the labs side by side, and release each that holds."""
    labs = [_load(course, course.require_lab(name)) for name in names]
    for lab in labs:
        require_clean(lab)
    with ThreadPoolExecutor() as threads, Pool(course.limits, course.private_folders()) as pool:
        # Only the instructor's own code runs, so a machine that cannot confine will do.
        confined = not pool.confinement_fault()

        def prove(lab: Lab) -> Lab:
            with course.lock(lab.name):
                proof.prove(Examiner(course, lab, pool), lab, pool, confined)
            return lab

        for lab in threads.map(prove, labs):
            with course.lock(lab.name), open_book(course) as book:
                book.sync(lab)
                if releases.on_disk(course, lab.name):  # Students may hold the one that goes.
                    releases.remember(course, lab)
                _write(course.folder("release", lab.name), releases.contents(lab))
                releases.remember(course, lab)
            yield lab


def listing(lab: Lab) -> list[str]:
    """What the release holds and what was kept out of it, a line for each file."""
    released = [*(f"{notebook.name}.ipynb" for notebook in lab.notebooks), *lab.files]
    lines = [f"  released: {name}" for name in released]
    return lines + [f"  left out: {name}, as {why}" for name, why in lab.left_out.items()]


def _load(course: Course, name: str) -> Lab:
    if (dataset := course.settings(name).dataset) != Settings().dataset:
        from skewlab import data

        # Among the lab's files, so that neither students nor their graded code need a network.
        data.fetch(dataset, course.folder("source", name))
    return master.load(course, name)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for relative, content in files.items():
        write_atomically(folder / relative, content)
