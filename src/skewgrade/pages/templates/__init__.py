"""The templates of our pages. Whatever they are given is escaped unless marked safe."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

FOLDER = Path(__file__).parent


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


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
