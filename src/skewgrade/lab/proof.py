"""Proving a lab on its own solution before any student's mark rests on it."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from skewgrade.errors import SkewgradeError
from skewgrade.examiner import Examiner
from skewgrade.execute.plan import solved, untouched
from skewgrade.execute.pool import Pool
from skewgrade.judge import explain
from skewgrade.judge.compare import confusable
from skewgrade.model import GradedWork, Lab, Mark, Master, MasterCell, Role
from skewgrade.publish import lab_files, secrets

log = logging.getLogger("skewgrade")
_ENDED_SHORT = ((explain.UNCLEAR,), (explain.PARTLY,))
_ENDINGS = "The value that a test ends on is its result: to show none, end it with a semicolon."


def prove(examiner: Examiner, lab: Lab, pool: Pool, confined: bool) -> None:
    """The solution earns every automatic point, the release none, and no mistake passes."""
    faults = []
    for master in lab.notebooks:
        with ThreadPoolExecutor() as threads:
            release = threads.submit(
                examiner.examine, untouched(master), lab.files, pool.run, confined
            )
            solution, notes = _solution(examiner, lab, master, pool, confined)
            blank, _, _ = release.result()
        faults += [f"In the solution: {note}" for note in notes]
        faults += [
            _shortfall(solution, test, mark)
            for test, mark in _tests(solution)
            if mark.score != test.points
        ]
        faults += [
            f"The untouched release earns {mark.score:g} in '{test.grade_id}'."
            for test, mark in _tests(blank)
            if mark.score
        ]
        faults += [
            f"In '{test.grade_id}', this mistake cannot be told from the right answer: {hint}"
            for test in master.cells
            for expectation in examiner.keys[master.name].expected.get(test.id, ())
            for hint in confusable(expectation)
        ]
        faults += [
            f"In '{test.grade_id}', a hint gives away {secret}."
            for test in master.cells
            for expectation in examiner.keys[master.name].expected.get(test.id, ())
            for hint in (expectation["hint"], *(text for text, _ in expectation["mistakes"]))
            if (secret := secrets.leak(lab.secrets, [hint.encode()]))
        ]
    _refuse(lab, "was not released", faults)


def require_fair(examiner: Examiner, lab: Lab, pool: Pool, confined: bool) -> None:
    """Refuse a lab whose right answers would lose marks, as when it needs the network."""
    faults = []
    for master in lab.notebooks:
        solution, _ = _solution(examiner, lab, master, pool, confined)
        for test, mark in _tests(solution):
            if error := examiner.keys[master.name].failed.get(test.id):
                log.warning(
                    "The solution fails '%s' (%s): who fails it gets `review`.",
                    test.grade_id,
                    error,
                )
            elif mark.score != test.points:
                faults.append(_shortfall(solution, test, mark))
    _refuse(lab, "was not graded, since right answers would lose marks", faults)


def _solution(
    examiner: Examiner, lab: Lab, master: Master, pool: Pool, confined: bool
) -> tuple[GradedWork, list[str]]:
    """The solution, graded as a student's work. A stored failure is not believed."""
    for reuse in (True, False):
        graded, _, notes = examiner.examine(solved(master), lab.files, pool.run, confined, reuse)
        if not notes and all(mark.score == test.points for test, mark in _tests(graded)):
            break
    return graded, notes


def _tests(graded: GradedWork) -> Iterator[tuple[MasterCell, Mark]]:
    for cell in graded.work.master.cells:
        if cell.role is Role.TEST and cell.grade_id:
            yield cell, graded.marks[cell.grade_id]


def _shortfall(solution: GradedWork, test: MasterCell, mark: Mark) -> str:
    errors = (
        f"Its first error is in the cell '{cell_id}': {output['ename']}: {output['evalue']}"
        for cell_id, outputs in solution.outputs.items()
        for output in outputs
        if output["output_type"] == "error"
    )
    advice = f" {_ENDINGS}" if mark.hints in _ENDED_SHORT else ""
    return (
        f"The solution, run as a student's work, earns {mark.score:g} of {test.points:g} in "
        f"'{test.grade_id}'. {next(errors, ' '.join(mark.hints))}{advice}"
    )


def _refuse(lab: Lab, outcome: str, faults: list[str]) -> None:
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in faults)
        raise SkewgradeError(
            f"{lab.name} {outcome}:{listed}\nMend it in source/. A student's code has no network, "
            "no file outside the lab's folder, and no name that a hidden region defines."
            + lab_files.withheld(lab)
        )
