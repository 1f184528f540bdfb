"""Telling an answer whose numbers were typed in from one that computes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from skewgrade.core import code
from skewgrade.core.model import Lab, Place, Role
from skewgrade.lab.exercises import asked_for

_MAKERS = {"dict", "list", "tuple", "float", "int", "round", "np", "numpy", "pd", "pandas", "math"}
_NUMBER = re.compile(r"(?<![\w.'\"])(?:\d+\.\d*[1-9]|\.\d+|[2-9]|\d{2,})")
_LITERAL = re.compile(r"(?m)=\s*(?:[-\d.\[({]|(?:dict|float|int|round|np|pd)\b)")


def is_typed(source: str, solution: str, asked: Collection[str]) -> bool:
    """Whether code ends by giving a name that is asked for, or a part of one, bare numbers."""
    return bool(_LITERAL.search(source) and _typed(source, asked) - _typed(solution, asked))


def _typed(source: str, asked: Collection[str]) -> set[str]:
    typed: dict[str, str] = {}
    constants: set[str] = set()
    for statement in code.statements(source) or ():
        target, is_assigned, value = statement.form.partition(" = ")
        needs = code.reads(value) if is_assigned else statement.reads
        is_plain = is_assigned and "\n" not in statement.form and "lambda" not in value
        is_bare = (
            is_plain
            and needs <= _MAKERS | constants
            and (_NUMBER.search(value) or needs & constants)
        )
        written = statement.binds | statement.alters
        if is_bare:
            constants |= statement.binds
            for name in written.intersection(asked):
                typed[target] = name
        else:  # What was typed was only a start, or is replaced.
            constants -= written
            typed = {
                t: name
                for t, name in typed.items()
                if t != target and (t != name or name not in written)
            }
    return set(typed.values())


def in_class(lab: Lab, answers: Iterable[tuple[str, Place, str]]) -> dict[Place, list[str]]:
    """The students who typed in each exercise's numbers, given every student's code answers."""
    asked = {
        (master.name, str(cell.grade_id)): asked_for(master, index)
        for master in lab.notebooks
        for index, cell in enumerate(master.cells)
        if cell.role is Role.ANSWER
    }
    found = defaultdict(list)
    for student, place, source in answers:
        if place in asked and is_typed(source, lab.cells[place].solution, asked[place]):
            found[place].append(student)
    return {place: found[place] for place in asked if place in found}
