"""Telling a student why a test lost marks."""

import builtins
import re

from rapidfuzz import fuzz, process

from skewgrade.core import code
from skewgrade.core.model import CellRun, Role, Run, Work, WorkCell
from skewgrade.lab.exercises import answer_cells, students_code

UNANSWERED = "Not answered."
PARTLY = "Some of this test's checks did not pass."
UNCLEAR = "The test raised no error, but its result is neither a pass nor a mark."
_NOT_HERE = re.compile(
    r"(ModuleNotFound|Import|Permission|FileNotFound|URL|Connection)Error|gaierror"
)
_A_SENTENCE = 5
"""The fewest words that make an answer, and not a heading or a note to self."""


def why(work: Work, position: int, run: Run, shown: Run, hints: tuple[str, ...]) -> tuple[str, ...]:
    """The hints for the test at `position`, given those of its checks."""
    test = work.cells[position]
    answers = answer_cells(work, test)
    if answers and all(cell.is_untouched for cell in answers) and not hints:
        return (UNANSWERED,)
    result = run.get(test.id)
    if result is None:
        return ("This test was not reached before the notebook's time ran out.",)
    if result.stopped:
        return (f"This test was stopped while it used your answer: it {result.stopped}.",)
    causes = [
        _failure(work, cell, shown[cell.id], quote=True)
        for cell in answers
        if shown.get(cell.id, CellRun()).error and not cell.is_untouched
    ]
    if result.error and not causes:
        causes.append(_failure(work, test, result, quote=run is shown and is_public(test, result)))
    if any(
        shown.get(cell.id, CellRun()).error.startswith("NameError") for cell in (*answers, test)
    ):
        # The name is missing because of what went wrong in an own cell above.
        causes[:0] = [
            _failure(work, cell, shown[cell.id], quote=True)
            for cell in work.cells[:position]
            if cell.master is None and is_about_the_machine(shown.get(cell.id, CellRun()).error)
        ]
    return (*causes, *hints) or (PARTLY,)


def errors(work: Work, test: WorkCell, run: Run) -> tuple[str, ...]:
    """For the class's report, the first error that an attempt at an exercise met."""
    cells = [cell for cell in answer_cells(work, test) if not cell.is_untouched]
    for result in (run.get(cell.id, CellRun()) for cell in ([*cells, test] if cells else ())):
        kind = result.error.partition(":")[0][:40]
        if result.stopped:
            return (f"It {result.stopped}",)
        if kind not in ("", "AssertionError"):
            return (f"{kind}: {result.missing}" if result.missing else kind,)
    return ()


def _absent(work: Work, result: CellRun) -> str:
    """The name or key that a test did not find, if the release has it: no other may be told."""
    word = re.compile(rf"(?<!\w){re.escape(result.missing)}(?!\w)")
    return result.missing if any(word.search(cell.source) for cell in work.master.cells) else ""


def _spelling(work: Work, test: WorkCell, absent: str) -> str:
    typed = code.words(*(cell.source for cell in students_code(work, test))) - {absent}
    alike = process.extractOne(
        absent, sorted(typed), scorer=fuzz.ratio, processor=str.lower, score_cutoff=75
    )
    return f"You wrote `{alike[0]}`." if absent and alike else "Check the names."


def is_about_the_machine(error: str) -> bool:
    """Whether an error says that a module, a file or the network is not to be had here."""
    return _NOT_HERE.search(error.partition(":")[0]) is not None


def may_be_elsewhere(work: Work, cell: WorkCell) -> bool:
    """Whether this is a blank written answer that one of the student's own cells may hold."""
    if not (cell.master and cell.master.role is Role.WRITTEN and cell.is_untouched):
        return False
    if cell.id in work.lacked:
        return False
    below = work.cells[work.cells.index(cell) + 1 :]
    return any(
        own is below[0] or (own.cell_type != "code" and len(own.source.split()) >= _A_SENTENCE)
        for own in below
        if own.master is None
    )


def name(cell: WorkCell) -> str:
    if cell.master and cell.master.grade_id:
        kind = "answer" if cell.master.is_students else "cell"
        return f"the {kind} '{cell.master.grade_id}'"
    start = cell.source.strip().partition("\n")[0][:40]
    return f"the {'given' if cell.master else 'added'} cell that begins `{start}`"


def is_public(test: WorkCell, result: CellRun) -> bool:
    """Whether the error arose in the part of a test that students were given."""
    assert test.master
    if test.master.probes:
        return any(cell_id == test.id for cell_id, _ in result.places)
    return test.master.source == test.master.solution


def _failure(work: Work, cell: WorkCell, result: CellRun, quote: bool) -> str:
    """A hint on a cell's error. Without `quote`, its name alone: it may hold a hidden test."""
    if result.stopped and not result.places:
        return f"Your answer was stopped: it {result.stopped}."
    kind = result.error.partition(":")[0]
    error = result.error[:300] if quote else kind if hasattr(builtins, kind) else "an error"
    cells = {other.id: other for other in work.cells}
    for cell_id, number in reversed(result.places):
        origin = cells[cell_id]
        is_test = origin.master is not None and origin.master.role is Role.TEST
        ran = (
            origin.master.solution
            if origin.master and is_test and not origin.master.probes
            else origin.source
        )
        lines = ran.split("\n")
        if not 1 <= number <= len(lines):
            continue
        line = lines[number - 1].strip()
        if is_test:
            if line and line in map(str.strip, origin.source.split("\n")):
                return f"The check `{line[:120]}` failed with {error}"
            break
        hint = f"Line {number} of {name(origin)}, `{line[:120]}`, failed with {error}"
        if line.startswith("raise NotImplementedError"):
            return f"{hint}. This line of the template must be deleted."
        return hint
    if cell.master and cell.master.role is Role.TEST:
        if kind in ("NameError", "KeyError"):
            absent = _absent(work, result)
            what = f"`{absent}`, which" if absent else "something that"
            advice = _spelling(work, cell, absent)
            return f"The test did not find {what} the exercise asks for. {advice}"
        return (
            "A hidden test did not pass."
            if kind == "AssertionError"
            else f"A hidden test met {error}."
        )
    return f"Your answer failed with {error}"
