"""Which of a folder's files is the student's work on each of the lab's notebooks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from skewgrade.core.model import Lab, Limits, Master
from skewgrade.core.text import shorten, some
from skewgrade.core.untrusted_folder import CHECKPOINTS, LEFT_OUT, FolderContents
from skewgrade.intake import notebook_file
from skewgrade.intake.rebuild import Rebuilt, rebuild

MOST_NOTEBOOKS = 20
"""How many are opened beyond the lab's own number."""


@dataclass
class ChosenNotebooks:
    chosen: dict[str, tuple[str, Rebuilt]] = field(default_factory=dict)
    """The path and the work, by the name of the master."""
    repairs: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def is_notebook(path: str, content: bytes) -> bool:
    """Whether a file is a notebook: by its name, to which browsers add, or else by its look."""
    if re.search(r"\.ipynb(\.txt|\.json)?$", path, re.IGNORECASE):
        return True
    return content.lstrip().startswith(b"{") and b'"nbformat"' in content and b'"cells"' in content


def choose(lab: Lab, contents: FolderContents, limits: Limits) -> ChosenNotebooks:
    choice = ChosenNotebooks()
    names = {_file(master) for master in lab.notebooks}
    paths = [p for p, data in contents.files.items() if is_notebook(p, data) and p not in lab.files]
    paths.sort(key=lambda path: (path not in names, _is_checkpoint(path)))
    most = len(names) + MOST_NOTEBOOKS
    if unopened := [shorten(path) for path in paths[most:] if not _is_checkpoint(path)]:
        choice.doubts.append(f"There are too many notebooks. Not opened: {some(unopened)}.")
    copies: dict[str, dict[str, Rebuilt]] = {master.name: {} for master in lab.notebooks}
    broken, strangers = {}, {}
    for path in paths[:most]:
        if _is_checkpoint(path) and all(map(_has_work, copies.values())):
            break
        try:
            rebuilt = _identify(lab, path, notebook_file.parse(contents.files[path], limits))
        except notebook_file.Unreadable as error:
            broken[path] = str(error)
            continue
        if rebuilt:
            copies[rebuilt.work.master.name][path] = rebuilt
        else:
            strangers[path] = f"is not a notebook of {lab.name}"
    for master in lab.notebooks:
        if copies[master.name]:
            _pick(master, copies[master.name], choice)

    # A file that cannot be used matters when it may have been the real work.
    is_settled = all(
        master.name in choice.chosen
        and choice.chosen[master.name][0] == _file(master)
        and choice.chosen[master.name][1].answered
        for master in lab.notebooks
    )
    if not is_settled:
        is_whole = len(choice.chosen) == len(names)
        faults = broken | {p: why for p, why in strangers.items() if p in names or not is_whole}
        faults = {path: why for path, why in faults.items() if not _is_checkpoint(path)}
        choice.doubts += [f"{shorten(path)} {why}." for path, why in faults.items()]
        uncollected = contents.files.get(LEFT_OUT, b"").decode(errors="replace")
        is_lost = ".ipynb" in " ".join([*faults, *contents.left_out, uncollected]).lower()
        if is_lost and not any(rebuilt.answered for _, rebuilt in choice.chosen.values()):
            choice.chosen.clear()  # A blank copy must not turn lost work into a mark of 0.
    return choice


def _identify(lab: Lab, path: str, parsed: notebook_file.Notebook) -> Rebuilt | None:
    """The notebook rebuilt on the master that it fits best, if it fits any."""
    fits = []
    for master in sorted(lab.notebooks, key=lambda master: _file(master) != path):
        if rebuilt := rebuild(master, parsed):
            fits.append(rebuilt)
            if rebuilt.share == 1:
                break
    return max(fits, key=lambda fit: fit.share, default=None)


def _pick(master: Master, copies: Mapping[str, Rebuilt], choice: ChosenNotebooks) -> None:
    saved = {path: copy for path, copy in copies.items() if not _is_checkpoint(path)}
    if saved and (_has_work(saved) or not _has_work(copies)):
        copies = saved
    path = max(copies, key=lambda path: (copies[path].answered, path == _file(master)))
    choice.chosen[master.name] = path, copies[path]
    rivals = [
        shorten(other)
        for other, copy in copies.items()
        if copy.answered and _essence(copy) != _essence(copies[path])
    ]
    if rivals:
        choice.doubts.append(
            f"Worked copies differ. Graded {shorten(path)}, which has no fewer answers than "
            f"{some(rivals)}."
        )
    if _is_checkpoint(path):
        choice.doubts.append(
            f"Graded Jupyter's own backup, {shorten(path)}, for want of other work."
        )
    elif path != _file(master) and not rivals:
        choice.repairs.append(f"Graded {shorten(path)} in place of {_file(master)}.")


def _essence(copy: Rebuilt) -> list[str]:
    cells = copy.work.cells
    return [cell.source.strip() for cell in cells if cell.master or cell.cell_type == "code"]


def _has_work(copies: Mapping[str, Rebuilt]) -> bool:
    return any(copy.answered for copy in copies.values())


def _is_checkpoint(path: str) -> bool:
    return CHECKPOINTS in PurePosixPath(path).parts


def _file(master: Master) -> str:
    return f"{master.name}.ipynb"
