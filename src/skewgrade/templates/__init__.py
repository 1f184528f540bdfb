"""The templates of our pages. Whatever they are given is escaped unless marked safe."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def number(value: float) -> str:
    """A mark as people write it: 2, 0.5 or 0.67."""
    return f"{round(value, 2) + 0:g}"


def exercise(grade_id: str) -> str:
    """The name of the exercise that a graded cell marks."""
    return grade_id.removeprefix("test-").removeprefix("test_") or grade_id


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, exercise=exercise)
    return environment
