"""Writing `release/` for a lab that has been proved."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from skewgrade.core.course import Course
from skewgrade.core.model import Lab, Settings
from skewgrade.gradebook import open_book
from skewgrade.grading import proof
from skewgrade.grading.grade_notebook import NotebookGrader, Runner
from skewgrade.lab import master, release_folder
from skewgrade.lab.secrets import require_clean
from skewgrade.sandbox.pool import Pool


def build_all(course: Course, names: Sequence[str]) -> Iterator[Lab]:
    """Prove the labs side by side, and release each that holds."""
    labs = [_load(course, course.require_lab(name)) for name in names]
    for lab in labs:
        require_clean(lab)
    if course.gradebook.exists():
        with open_book(course):
            pass  # An older one is upgraded by the stored runs, which proving replaces.
    with ThreadPoolExecutor() as threads, Pool(course.limits, course.private_paths()) as pool:
        # Only the instructor's own code runs, so a machine that cannot confine will do.
        runner = Runner(pool.run, confined=not pool.confinement_fault())

        def prove(lab: Lab) -> Lab:
            with course.lock(lab.name):
                proof.prove(NotebookGrader(course, lab, runner))
            return lab

        for lab in threads.map(prove, labs):
            with course.lock(lab.name), open_book(course) as book:
                book.sync(lab)
                release_folder.write(course, lab)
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
