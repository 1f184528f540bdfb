"""The templates of our pages. Whatever they are given is escaped unless marked safe."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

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


def hint(text: str) -> Markup:
    """Plain text, but for the names in backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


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
    environment.filters.update(number=number, exercise=exercise, hint=hint)
    return environment
