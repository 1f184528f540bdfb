"""How an earlier release differs from today's lab in what a student's answers rest on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skewgrade.files import cell_digest, digest
from skewgrade.intake import code
from skewgrade.lab.releases import Release, solution_digest
from skewgrade.model import Lab, Master, MasterCell, Role, Work
from skewgrade.record.answers import tested


def nearest(work: Work, known: list[Release]) -> list[Release]:
    """The releases that a notebook fits best. They may differ in their other files alone."""
    fits = [-len(each.digests(work.master.name) ^ work.origin.digests) for each in known]
    return [
        release
        for release, fit in zip(known, fits, strict=True)
        if fit == max(fits) and work.master.name in release.notebooks
    ]


def edition(lab: Lab, master: Master, release: Release) -> Lab | None:
    """Today's solutions and tests on the release's given code and files, if those differ."""
    today = {name: cell for cell in master.cells for name in (cell.id, cell.grade_id) if name}
    cells: dict[str, MasterCell] = {}
    for index, cell in enumerate(release.notebooks[master.name]):
        now = today.get(cell.grade_id or cell.id)
        if any(cell.grading.get(flag) for flag in ("solution", "grade", "task")):
            if now and now.role is not Role.GIVEN:
                cells[now.id] = now
        elif cell.kind == "code":
            if not (now and (now.role, now.cell_type) == (Role.GIVEN, "code")):
                now = MasterCell(f"released-{index}", "code", Role.GIVEN, "", "", {})
            cells[now.id] = replace(now, source=cell.source, solution=cell.source)
    # What is secret today stays out of the scratch folder, even if it once went out.
    files = {n: path.read_bytes() for n, path in release.files.items() if n not in lab.left_out}
    if _given(cells.values()) == _given(master.cells) and files.items() <= lab.files.items():
        return None
    notebook, files = replace(master, cells=tuple(cells.values())), {**lab.files, **files}
    stamp = digest(lab.digest, release.name, master.name)
    return replace(lab, notebooks=(notebook,), files=files, digest=stamp)


def asks_otherwise(test: MasterCell, master: Master, release: Release) -> bool:
    """Whether both the wording and the solution of a test's exercise have changed since."""
    had, names = release.digests(master.name), tested(test, master.cells)
    return any(
        release.solutions.get(str(answer.grade_id)) != solution_digest(answer)
        and any(cell_digest(cell.source) not in had for cell in _wording(answer, test, master))
        for answer in master.cells
        if answer.grade_id in names
    )


def _wording(answer: MasterCell, test: MasterCell, master: Master) -> Iterator[MasterCell]:
    """The answer's template, and the prose from the previous exercise down to the test."""
    yield answer
    start = master.cells.index(answer)
    while start and master.cells[start - 1].role is Role.GIVEN:
        start -= 1
    span = master.cells[start : master.cells.index(test)]
    yield from (cell for cell in span if cell.role is Role.GIVEN and cell.cell_type != "code")


def _given(cells: Iterable[MasterCell]) -> str:
    given = (cell for cell in cells if cell.role is Role.GIVEN and cell.cell_type == "code")
    return "\n".join(filter(None, (code.form(cell.source) for cell in given)))
