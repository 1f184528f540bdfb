"""Putting a downloaded data set into the shape that the labs count on."""

from collections import Counter
from collections.abc import Collection

import arff

from skewlab.errors import SkewlabError


def arrange(
    text: str, target: str | None, drop: Collection[str | None] = (), credit: str = ""
) -> str:
    """The same ARFF rows in the same order, with the class last and its rare value second.

    `drop` names columns that are no features, such as row ids. An error's message completes the
    sentence "OpenML data set 1 ...".
    """
    try:
        table = arff.loads(text)
    except arff.ArffException as error:
        raise SkewlabError(f"cannot be read as ARFF ({error}). Choose another.") from None
    attributes, rows = table["attributes"], table["data"]
    names = [name for name, _ in attributes]
    if target not in names:
        raise SkewlabError("names no single class attribute. Choose a two-class data set.")
    last = names.index(target)
    declared = attributes[last][1]
    if not isinstance(declared, list):
        raise SkewlabError(f"has no classes: {target} is not nominal. Choose a two-class data set.")
    counts = Counter(row[last] for row in rows)
    if None in counts:
        raise SkewlabError(f"has no class in {counts[None]} of its rows. Choose another.")
    if len(counts) != 2:
        noun = "class" if len(counts) == 1 else "classes"
        raise SkewlabError(f"has {len(counts)} {noun}. Choose a two-class data set.")
    values = sorted((value for value in declared if value in counts), key=lambda v: -counts[v])
    kept = [index for index, name in enumerate(names) if index != last and name not in drop]
    arranged: str = arff.dumps(
        {
            "description": " ".join(credit.split()),
            "relation": table["relation"],
            "attributes": [*(attributes[index] for index in kept), (target, values)],
            "data": [[row[index] for index in (*kept, last)] for row in rows],
        }
    )
    return arranged
