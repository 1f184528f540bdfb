"""The lines that fence off a secret, such as `### BEGIN SOLUTION`, and their near misses."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbgrader import preprocessors
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA
from traitlets.config import Config

_TRAITS = {
    "ClearSolutions": "solution",
    "ClearHiddenTests": "test",
    "ClearMarkScheme": "mark_scheme",
}
_SYNONYMS = ("start", "stop")
_SECRET = ("hidden", "secret", "private", "rubric", "marking")
_SHAPE = re.compile(r"(?P<fence>[#=*<>!/%-][\s#=*<>!/%-]*+)?(?P<words>\w+(?:(?:\s+|-)\w+){0,12})")


class Fence(NamedTuple):
    begin: str
    end: str


def configured(config: Config) -> list[Fence]:
    """The course's markers for solutions, hidden tests and mark schemes."""
    steps = {getattr(preprocessors, name)(config=config): word for name, word in _TRAITS.items()}
    return [
        Fence(getattr(step, f"begin_{word}_delimeter"), getattr(step, f"end_{word}_delimeter"))
        for step, word in steps.items()
    ]


def faults(source: str, fences: Sequence[Fence]) -> Iterator[str]:
    """The lines of a cell that were meant to hide something, and would not."""
    inside: set[Fence] = set()
    for line in source.split("\n"):
        if pair := next((each for each in fences if each.begin in line), None):
            inside.add(pair)
        elif pair := next((each for each in fences if each.end in line), None):
            if pair not in inside:
                yield f"has {pair.end} with no {pair.begin} above it"
            inside.discard(pair)
        elif not inside:
            for marker in (marker for each in fences for marker in each):
                if _is_near(line, marker):
                    yield f"has `{line.strip()}`, which hides nothing: the marker is {marker}"
                    break


def _is_near(line: str, marker: str) -> bool:
    """Whether the line is the marker in another case, order or word, or with a slip of the keys."""
    verb, *nouns = _words(marker) or [""]
    shape = _SHAPE.match(line.strip()) if nouns else None
    # Neither a sentence nor code.
    if not shape or not (shape["fence"] or (shape[0] == line.strip() and shape[0].isupper())):
        return False
    words, noun = _words(shape["words"]), "".join(nouns)
    if "".join(words) == verb + noun:
        return True

    def is_verb(word: str) -> bool:
        return word in (verb, *_SYNONYMS) or (len(verb) > 3 and OSA.distance(word, verb) == 1)

    def is_noun(others: list[str]) -> bool:
        return fuzz.ratio("".join(others), noun) > 80 or others == nouns[:1]

    if not words[1:]:
        return False
    if is_verb(words[0]) and shape["words"].split()[0].isupper():  # A label may follow.
        starts = (words[1:end] for end in range(2, len(words) + 1))
        return words[1] in _SECRET or any(map(is_noun, starts))
    return (is_verb(words[0]) and is_noun(words[1:])) or (
        is_verb(words[-1]) and is_noun(words[:-1])
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())
