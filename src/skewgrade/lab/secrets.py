"""A lab's secrets, and the search for them in what students will get.

Lengths count the characters that `texts.flatten` keeps, about three in four of those typed.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Lab, Master, MasterCell, Role, Secret
from skewgrade.lab import searchable_text
from skewgrade.lab.fences import Fence

MARKED = "a region marked"
_CHANCE = 15
"""The shortest leak. Less may stand in any file by chance, as `return x + y` does."""
_PASSAGE = 60
"""How much of a secret in a row gives it away, however long the rest is."""
_SHOWN_WHOLE, _SHOWN_IN_PART = 50, 100
"""How much of one gives it away in the lesson, whose examples may be like an exercise."""


def take(masters: Sequence[Master], fences: Sequence[Fence]) -> tuple[Secret, ...]:
    """What `source/` has and the release must not. Markers count: they betray any version."""
    lesson = searchable_text.flatten(
        "\n".join(cell.source for each in masters for cell in each.cells)
    )
    found = [
        Secret(f"{MARKED} {pair.begin}", None, pieces, pieces)
        for pair in fences
        if all(pieces := tuple(map(searchable_text.flatten, pair)))
    ]
    for cell in (cell for master in masters for cell in master.cells):
        for what, is_code, lines in _hidden_lines(cell, fences):
            parts = lines if is_code else re.split(r"\n|(?<=[.!?])\s", "\n".join(lines))
            flat = {part: piece for part in parts if (piece := searchable_text.flatten(part))}
            telling = (
                piece
                for part, piece in flat.items()
                if piece not in lesson and _is_telling(part.strip(), piece, cell, is_code)
            )
            if flat:
                name = f"the {what} of '{cell.grade_id or cell.id}'"
                role = cell.role if is_code else None
                found.append(Secret(name, role, tuple(flat.values()), tuple(telling)))
    return tuple(found)


def _hidden_lines(
    cell: MasterCell, fences: Sequence[Fence]
) -> Iterator[tuple[str, bool, list[str]]]:
    """What each part of the cell that is cut from the release is, whether code, and its lines."""
    scheme = cell.mark_scheme.split("\n")
    others = {line.strip() for line in (*cell.source.split("\n"), *scheme)}
    lines = [
        line
        for line in cell.solution.split("\n")
        if line.strip() not in others and not any(m in line for pair in fences for m in pair)
    ]
    is_code = cell.cell_type == "code"
    answer = "solution" if is_code else "model answer"
    yield answer if cell.is_students else "hidden part", is_code, lines
    yield "mark scheme", False, scheme


def _is_telling(line: str, piece: bytes, cell: MasterCell, is_code: bool) -> bool:
    """Whether an honest file is unlikely to hold this line, as it may an import or some data."""
    if 2 * len(re.findall(rb"\d", piece)) > len(piece) and not re.search(r"[=(]", line):
        return False
    if not is_code:
        return len(piece) >= _CHANCE
    # Bare strings are hints, or names and values from the data.
    if line.startswith(("'", '"')) or (
        cell.role is Role.TEST and not re.match(r"assert\b|[^\"']*[=(]", line)
    ):
        return False
    return len(piece) > 4 and not re.match(r"import |from \S+ import ", line)


def leak(
    secrets: Sequence[Secret],
    parts: Iterable[bytes],
    known: Iterable[bytes] = (),
    may_share: Callable[[Secret], bool] = lambda secret: False,
) -> str:
    """The secret that these bytes give away, or nothing.

    `known` is what their reader already has, such as their own right answer. It is read only as
    far as is needed. With a secret that they `may_share` a line with, as a helper may with a
    one-line solution, it takes a whole passage.

    Raises `texts.TooLarge` for a part that cannot be read to its end.
    """
    pieces = frozenset(piece for secret in secrets for piece in secret.telling)

    def found_in(content: bytes) -> frozenset[bytes]:
        return (_remembered if len(content) < 100_000 else _found)(pieces, content)

    found, excuses = set[bytes]().union(*map(found_in, parts)), iter(known)
    while (name := _given_away(secrets, found, may_share)) and (
        excuse := next(excuses, None)
    ) is not None:
        with suppress(searchable_text.TooLarge):
            found -= found_in(excuse)
    return name


def _found(pieces: frozenset[bytes], content: bytes) -> frozenset[bytes]:
    return frozenset(
        piece for text in searchable_text.texts_in(content) for piece in pieces if piece in text
    )


_remembered = lru_cache(maxsize=512)(_found)
"""`_found` with a memory, as most parts of a feedback page are the same for the class."""


def _given_away(
    secrets: Sequence[Secret], found: Collection[bytes], may_share: Callable[[Secret], bool]
) -> str:
    leaked = {
        secret: held
        for secret in (secrets if found else ())
        for held in [sum(len(piece) for piece in secret.telling if piece in found)]
        if 3 * held > 2 * sum(map(len, secret.telling))
        or _longest_passage(secret.telling, found) >= _PASSAGE
    }
    least = _PASSAGE if len(leaked) == 1 and may_share(*leaked) else _CHANCE
    return max(leaked, key=leaked.__getitem__).name if sum(leaked.values()) >= least else ""


def _longest_passage(pieces: Sequence[bytes], found: Collection[bytes]) -> int:
    runs = groupby(pieces, found.__contains__)
    return max((sum(map(len, run)) for is_found, run in runs if is_found), default=0)


def shown_by(secrets: Sequence[Secret], cell: MasterCell) -> str:
    """The secret that a released cell repeats, or nothing."""
    text = searchable_text.flatten(cell.source)
    for secret in secrets:
        if secret.role is cell.role is Role.TEST:
            continue  # Authors repeat a visible test among the hidden ones.
        found = {piece for piece in secret.pieces if piece in text}
        is_whole = found.issuperset(secret.pieces)
        if is_whole or secret.role is None:
            is_one_line = secret.role is not None and len(secret.pieces) == 1
            most = _SHOWN_WHOLE if is_whole and not is_one_line else _SHOWN_IN_PART
            if _longest_passage(secret.pieces, found) >= most:
                return secret.name
    return ""


def require_clean(lab: Lab) -> None:
    """Stop whatever would show students a lab whose own notebooks give a secret away."""
    if lab.leaks:
        listed = "".join(f"\n  - {fault}." for fault in lab.leaks)
        raise SkewgradeError(
            f"{lab.name} would show students what they must not see:{listed}\n"
            f"Mend it in source/. {how_to_allow(lab.name)}"
        )


def how_to_allow(lab: str) -> str:
    return (
        "If students are meant to have a cell or a file as it is, name it in "
        f'c.Course.labs = {{"{lab}": {{"public": [...]}}}}.'
    )
