"""Simulated students, who fill in a released lab from a bank of right and wrong answers."""

import json
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from skewgrade.core.model import Lab
from skewgrade.lab.master import released

Answers = Mapping[str, str]
"""The text of each answer cell that a student fills in, by grade id."""


def bank(lab: str) -> dict[str, dict[str, list[str]]]:
    """A lab's `right` and `wrong`, or `written`, answers by grade id. Empty if it has none."""
    file = files(__package__) / "answers" / f"{lab}.toml"
    return tomllib.loads(file.read_text()) if file.is_file() else {}


def right(lab: str, way: int) -> Answers:
    """Every answer right, each by the `way`th of its methods."""
    ways = {name: kinds.get("right") or kinds["written"] for name, kinds in bank(lab).items()}
    return {name: texts[way % len(texts)] for name, texts in ways.items()}


def simulate(lab: str, size: int = 12) -> list[Answers]:
    """Up to three right in different ways, one blank, and every mistake shared among the rest."""
    mistakes = {name: kinds["wrong"] for name, kinds in bank(lab).items() if "wrong" in kinds}
    erring = [dict(right(lab, n)) for n in range(max(size - 4, *map(len, mistakes.values())))]
    turn = 0
    for name, texts in mistakes.items():
        # As in a real class, one mistake is commoner than the others.
        for text in [*texts, texts[0]][: len(erring)]:
            erring[turn % len(erring)][name] = text
            turn += 1
    return [*(right(lab, way) for way in range(max(1, size - 1 - len(erring)))), {}, *erring]


def hand_in(lab: Lab, answers: Answers, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for master in lab.notebooks:
        notebook = released(master)
        for cell, original in zip(notebook.cells, master.cells, strict=True):
            cell.source = answers.get(original.grade_id or "", cell.source)
        (folder / f"{master.name}.ipynb").write_text(json.dumps(notebook, indent=1))
