"""Why a person should look at a notebook: a mark was lost that may not be the student's doing."""

import builtins
import re
from collections.abc import Iterator

from skewgrade.core import code
from skewgrade.core.code import words
from skewgrade.core.model import CellRun, Run, Work, WorkCell
from skewgrade.grading.hints import is_about_the_machine, is_public, may_be_elsewhere, name
from skewgrade.lab.exercises import students_code

_CLEAN = CellRun()


def doubts(work: Work, run: Run, shown: Run, lost: list[str]) -> list[str]:
    """The reasons for a person to look at the `lost` tests. Only `shown` may be quoted."""
    found = [
        f"Stopped {name(cell)}: it {run[cell.id].stopped}."
        for cell in work.cells
        if run.get(cell.id, _CLEAN).stopped
    ]
    for test in (cell for cell in work.cells if cell.id in lost):
        found += [*_may_have_worked(work, test, run, shown)][:1]
    if blank := [c.master.grade_id for c in work.cells if c.master and may_be_elsewhere(work, c)]:
        found.append(
            f"No answer in {', '.join(map(str, blank))}, but the student added text further down."
        )
    return list(dict.fromkeys(found))


def _may_have_worked(work: Work, test: WorkCell, run: Run, shown: Run) -> Iterator[str]:
    """The reasons to think that code which fails here ran for the student, the surest first."""
    own = [cell for cell in students_code(work, test) if not cell.is_untouched]
    failed = [cell for cell in (*own, test) if run.get(cell.id, _CLEAN).error]
    is_blank = not own and students_code(work, test)
    if not failed or is_blank:
        return

    def error(cell: WorkCell) -> str:
        quotable = shown.get(cell.id, _CLEAN).error[:200] if cell is not test else ""
        return (quotable or run[cell.id].error.partition(":")[0][:40]).rstrip(".")

    above = [c for c in work.cells[: work.cells.index(test)] if c.cell_type == "code"]
    unset = [_missing(run[c.id].error) for c in failed if run[c.id].error.startswith("NameError")]
    # A name that no cell would have set is a slip, whatever else went wrong above.
    setting = [cell for cell in above for word in unset if not word or _sets(cell, word)]
    for cell in (*(above if any(c not in failed for c in setting) else ()), *failed):
        if is_about_the_machine(run.get(cell.id, _CLEAN).error) and (
            cell is test or cell.ran is not False
        ):
            yield f"The grader lacks or refuses something that {name(cell)} needs: {error(cell)}."
    for cell in setting:
        is_students = not cell.master or cell.master.is_students
        if is_students and words(cell.source) >= {"import", "except"}:
            yield f"The grader may lack a module that {name(cell)} tries to import."
    for cell in own:
        needed_by = cell if cell in failed else test
        for needed in _defined_below(work, cell, needed_by, run.get(needed_by.id, _CLEAN).error):
            yield f"`{needed}` is defined only below {name(cell)}, which uses it."
    for cell in failed:
        result = run[cell.id]
        # A test's hidden part never ran for the student, but their function in it did.
        inside = result.places[-1:] and result.places[-1][0] != test.id
        if cell.ran and (cell is not test or (inside and (unset or is_public(test, result)))):
            yield f"The notebook shows that {name(cell)} ran, but here it meets {error(cell)}."


def _defined_below(work: Work, cell: WorkCell, needed_by: WorkCell, error: str) -> list[str]:
    """The names, keys and attributes that a cell uses, and that are set after `needed_by`."""
    position, word = work.cells.index(needed_by), _missing(error)
    above, below = (
        [c for c in cells if c.cell_type == "code"]
        for cells in (work.cells[:position], work.cells[position + 1 :])
    )
    if error.startswith("NameError"):
        used = code.reads(cell.source) - vars(builtins).keys()
        used -= {each for c in above for each in code.binds(c.source)}
        return sorted(n for n in used if word in ("", n) and any(_sets(c, n) for c in below))
    if error.startswith(("KeyError", "AttributeError")) and word in words(cell.source):
        own = (c.source for c in below if c.master is None and code.writes(c.source))
        return [word] * (word in words(*own))
    return []


def _missing(error: str) -> str:
    """The name that an error says is absent. Empty for a hidden call, whose message is dropped."""
    return "".join(re.findall(r"'(\w+)'", error.partition(". Did you")[0])[-1:])


def _sets(cell: WorkCell, word: str) -> bool:
    return bool(code.binds(cell.source) & {word, "*"})
