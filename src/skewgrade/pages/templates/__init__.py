"""The templates of our pages. Whatever they are given is escaped unless marked safe."""

import re
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

FOLDER = Path(__file__).parent


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


@lru_cache(maxsize=512)
def part(template: str, macro: str, *values: Hashable) -> bytes:
    """What a macro gives, kept for the next page that has the same."""
    text = getattr(_environment.get_template(template).module, macro)(*values)
    return str.encode(text, errors="replace")


def number(value: float) -> str:
    """A mark as people write it: 2, 0.5 or 0.67."""
    return f"{round(value, 2) + 0:g}"


def hint(text: str) -> Markup:
    """Plain text, but for the names in backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


_environment = Environment(
    loader=FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(number=number, hint=hint)
