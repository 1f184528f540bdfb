"""Proving a lab on its own solution before any student's mark rests on it."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from skewgrade.checks.compare import confusable
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import GradedWork, Lab, Role
from skewgrade.grading import blame, hints
from skewgrade.grading.grade_notebook import NotebookGrader
from skewgrade.grading.marks import lost_tests
from skewgrade.lab import lab_files, secrets

log = logging.getLogger("skewgrade")
_ENDED_SHORT = ((hints.UNCLEAR,), (hints.PARTLY,))
_ENDINGS = "The value that a test ends on is its result: to show none, end it with a semicolon."


def prove(grader: NotebookGrader) -> None:
    """The solution earns every automatic point, the release hardly any, and no mistake passes."""
    lab = grader.lab
    with ThreadPoolExecutor() as threads:
        blank = threads.submit(grader.grade_own, solved=False)
        solution = _solution(grader)
        faults = [
            *_shortfalls(grader, lab, solution, is_build=True),
            *_given_away(lab, blank.result()),
            *_faulty_hints(grader, lab),
        ]
    faults += [
        f"Students would lack {name}." for name in lab.students_files if name in lab.left_out
    ]
    if not faults and not lab.students_files:
        faults = [f"In the solution: {note}" for each in solution for note in each.notes]
    _refuse(lab, "was not released", faults)


def require_fair(grader: NotebookGrader) -> None:
    """Refuse a lab whose right answers would lose marks, as when it needs the network."""
    faults = list(_shortfalls(grader, grader.lab, _solution(grader), is_build=False))
    _refuse(grader.lab, "was not graded, since right answers would lose marks", faults)


def _solution(grader: NotebookGrader) -> list[GradedWork]:
    """The solution, graded as a student's work. A stored failure is not believed."""
    works = grader.grade_own(solved=True)
    is_flawed = any(each.notes or lost_tests(each.work, each.marks) for each in works)
    return grader.grade_own(solved=True, reuse=False) if is_flawed else works


def _shortfalls(
    grader: NotebookGrader, lab: Lab, solution: list[GradedWork], is_build: bool
) -> Iterator[str]:
    for graded in solution:
        master = graded.work.master
        if is_build or lost_tests(graded.work, graded.marks):
            yield from lab_files.withheld(lab, graded.errors.values())
        key = grader.keys[master.name]
        for test in lost_tests(graded.work, graded.marks):
            mark = graded.marks[str(test.grade_id)]
            cause = blame.cause(master, test, graded.errors, key.errors)
            is_confinement = test.id in graded.errors and test.id not in key.errors
            if lab.students_files and not is_confinement:
                log.warning(
                    "'%s' is not proved: it fails with %s as source/ has it.",
                    test.grade_id,
                    ", ".join(lab.students_files),
                )
            elif test.id in key.errors and not is_build:
                log.warning(
                    "The solution fails '%s'. %s Who fails it gets `review`.", test.grade_id, cause
                )
            else:
                said = [*mark.hints, *[_ENDINGS] * (mark.hints in _ENDED_SHORT)]
                yield (
                    f"The solution, run as a student's work, earns {mark.score:g} of "
                    f"{test.points:g} in '{test.grade_id}'. {cause or ' '.join(said)}"
                )


def _given_away(lab: Lab, blank: list[GradedWork]) -> Iterator[str]:
    """The tests that a blank notebook passes. A plain one may, as a check of the set-up."""
    marks = [
        (cell, graded.marks[str(cell.grade_id)].score or 0)
        for graded in blank
        for cell in graded.work.master.cells
        if cell.role is Role.TEST
    ]
    has_answers = bool(lab.having(Role.ANSWER))
    is_all = has_answers and all(score == test.points for test, score in marks)
    for test, score in marks:
        said = f"The untouched release earns {score:g} in '{test.grade_id}'."
        if score and (test.probes or is_all):
            yield said
        elif score:
            log.warning("%s", said)


def _faulty_hints(grader: NotebookGrader, lab: Lab) -> Iterator[str]:
    for (notebook, _), test in lab.having(Role.TEST).items():
        for expectation in grader.keys[notebook].expected.get(test.id, ()):
            for hint in confusable(expectation):
                fault = f"this mistake cannot be told from the right answer: {hint}"
                yield f"In '{test.grade_id}', {fault}"
            for hint in (expectation["hint"], *(text for text, _ in expectation["mistakes"])):
                if secret := secrets.leak(lab.secrets, [hint.encode()]):
                    yield f"In '{test.grade_id}', a hint gives away {secret}."


def _refuse(lab: Lab, outcome: str, faults: list[str]) -> None:
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in faults)
        raise SkewgradeError(f"{lab.name} {outcome}:{listed}\nMend it in source/.")
