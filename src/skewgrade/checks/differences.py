"""Finding where an answer differs from a reference, in words that give no value away."""

from collections.abc import Iterator
from dataclasses import dataclass

from skewgrade.checks.shapes import Labelled, Opaque, Table, Value, describe
from skewgrade.checks.tolerance import Tolerance

Position = tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    place: Position
    """Where it is, such as `("row 2", "column 'recall'")`. Empty for the whole answer."""
    fault: str
    """What is wrong, in words that end a sentence which begins with the place."""
    found: Value
    wanted: Value


def differences(
    answer: Value, reference: Value, tolerance: Tolerance, place: Position = ()
) -> Iterator[Difference]:
    if isinstance(reference, list):
        answer = answer.rows if isinstance(answer, Table) else answer
        if isinstance(answer, Labelled) and answer.kind != "key":
            answer = answer.values
    elif isinstance(reference, Labelled | Table):
        answer, reference = aligned(answer, reference)

    if isinstance(reference, Labelled) and isinstance(answer, Labelled):
        yield from _by_label(answer, reference, tolerance, place)
    elif isinstance(reference, Labelled) and reference.kind != "key" and isinstance(answer, list):
        yield from _by_position(answer, reference.values, _names(reference), tolerance, place)
    elif isinstance(reference, list) and isinstance(answer, list):
        names = [f"position {index}" for index in range(len(reference))]
        yield from _by_position(answer, reference, names, tolerance, place)
    elif describe(answer) != describe(reference) or isinstance(answer, Opaque):
        is_table = isinstance(reference, Labelled) and not place and reference.kind == "row"
        wanted = "a table" if is_table else describe(reference)
        yield Difference(place, f"is {describe(answer)}, but should be {wanted}", answer, reference)
    elif isinstance(answer, int | float) and isinstance(reference, int | float):
        exact = isinstance(reference, bool)
        if not (answer == reference if exact else tolerance.accepts(answer, reference)):
            yield Difference(place, "is not right", answer, reference)
    elif answer != reference:
        yield Difference(place, "is not right", answer, reference)


def aligned(answer: Value, reference: Value) -> tuple[Value, Value]:
    """Both, with each table taken by rows or by columns, whichever its labels fit better."""

    def views(value: Value, other: Value) -> list[Value]:
        if not isinstance(value, Table):
            return [value]
        # pandas turns a table into a dictionary of columns, and back.
        is_dictionary = isinstance(other, Labelled) and other.kind == "key"
        return [value.columns, value.rows] if is_dictionary else [value.rows, value.columns]

    def fits(pair: tuple[Value, Value]) -> bool:
        given, wanted = pair
        if not (isinstance(given, Labelled) and isinstance(wanted, Labelled)):
            return False
        return given.by_label.keys() >= wanted.by_label.keys()

    if isinstance(answer, Table) and isinstance(reference, Table):
        straight = fits((answer.columns, reference.columns)) or answer.columns.is_numbered
        turned = fits((answer.rows, reference.columns)) and not reference.columns.is_numbered
        return (answer.columns if turned and not straight else answer.rows), reference.rows
    pairs = [(a, r) for a in views(answer, reference) for r in views(reference, answer)]
    overlapping = (
        (a, r)
        for a, r in pairs
        if isinstance(a, Labelled) and isinstance(r, Labelled) and a.by_label.keys() & r.labels
    )
    return next(filter(fits, pairs), None) or next(overlapping, pairs[0])


def _names(reference: Labelled) -> list[str]:
    return [f"{reference.kind} {label}" for label in reference.labels]


def _by_position(
    answer: list[Value],
    reference: list[Value],
    names: list[str],
    tolerance: Tolerance,
    place: Position,
) -> Iterator[Difference]:
    if len(answer) != len(reference):
        # The right length may be the very thing that was asked for.
        amount = "long" if len(answer) > len(reference) else "short"
        yield Difference(
            place, f"has length {len(answer)}, which is too {amount}", answer, reference
        )
        return
    for given, wanted, name in zip(answer, reference, names, strict=True):
        yield from differences(given, wanted, tolerance, (*place, name))


def _by_label(
    answer: Labelled, reference: Labelled, tolerance: Tolerance, place: Position
) -> Iterator[Difference]:
    # A table has rows and columns, even if its reference is a dictionary of Series.
    kind = (
        answer.kind
        if answer.kind in ("row", "column") and reference.kind in ("key", "label")
        else reference.kind
    )
    names = [f"{kind} {label}" for label in reference.labels]
    if len(answer.by_label) != len(answer.labels) and not reference.is_numbered:
        yield Difference(place, f"has the same {kind} twice", answer, reference)
        return
    has_all = all(label in answer.by_label for label in reference.labels)
    unlabelled = answer.is_numbered or (reference.is_numbered and answer.kind != "key")
    if unlabelled and not has_all and reference.kind != "key":
        yield from _by_position(answer.values, reference.values, names, tolerance, place)
        return
    # A further key or column is a student's own working. A further row changes the answer.
    if reference.kind in ("label", "row") and len(answer.labels) > len(reference.labels):
        yield Difference(place, f"has too many {kind}s", answer, reference)
    for label, wanted, name in zip(reference.labels, reference.values, names, strict=True):
        if label in answer.by_label:
            yield from differences(answer.by_label[label], wanted, tolerance, (*place, name))
        else:
            yield Difference((*place, name), "is missing", Opaque("missing"), wanted)
