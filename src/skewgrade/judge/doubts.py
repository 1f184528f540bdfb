"""Why a person should look at a notebook: a mark was lost that may not be the student's doing."""

import builtins
from collections.abc import Iterator

from skewgrade.intake import code
from skewgrade.judge.explain import exercise, is_about_the_machine, may_be_elsewhere, name
from skewgrade.model import CellRun, Run, Work, WorkCell

_CLEAN = CellRun()


def doubts(work: Work, run: Run, shown: Run, lost: list[str]) -> list[str]:
    """`lost` has the ids of the tests that lost marks. Only `shown` may be quoted."""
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
    own = [cell for cell in exercise(work, test) if not cell.is_untouched]
    failed = [cell for cell in (*own, test) if run.get(cell.id, _CLEAN).error]
    is_blank = not own and exercise(work, test)
    if not failed or is_blank:
        return
    lacks_a_name = any(run[cell.id].error.startswith("NameError") for cell in failed)

    def error(cell: WorkCell) -> str:
        quotable = shown.get(cell.id, _CLEAN).error[:200] if cell is not test else ""
        return (quotable or run[cell.id].error.partition(":")[0][:40]).rstrip(".")

    above = work.cells[: work.cells.index(test)] if lacks_a_name else ()
    for cell in (*above, *failed):
        if is_about_the_machine(run.get(cell.id, _CLEAN).error) and (
            cell is test or cell.ran is not False
        ):
            yield f"The grader lacks or refuses something that {name(cell)} needs: {error(cell)}."
    for cell in own if lacks_a_name else ():
        for needed in _defined_below(work, cell, test if cell not in failed else cell):
            yield f"`{needed}` is defined only below {name(cell)}, which uses it."
    for cell in failed:
        # A test's hidden part never ran for the student, but their function in it did.
        inside = run[cell.id].places[-1:] and run[cell.id].places[-1][0] != test.id
        if cell.ran and (cell is not test or (lacks_a_name and inside)):
            yield f"The notebook shows that {name(cell)} ran, but here it meets {error(cell)}."


def _defined_below(work: Work, cell: WorkCell, needed_by: WorkCell) -> list[str]:
    """The names that a cell uses, and that nothing defines until after `needed_by`."""
    position = work.cells.index(needed_by)
    above, below = (
        {each for c in cells if c.cell_type == "code" for each in code.binds(c.source)}
        for cells in (work.cells[:position], work.cells[position + 1 :])
    )
    return sorted((code.reads(cell.source) & below) - above - vars(builtins).keys())
