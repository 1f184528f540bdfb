"""Notebook cells and people's words, as safe HTML for a page."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from skewgrade.core.model import OURS, Json, Lab, Output, Place, Role
from skewgrade.lab import exercises
from skewgrade.pages import markdown, safe, templates
from skewgrade.pages.autograded import FROM_MASTER, pictures

MOST_HIGHLIGHTED = 10_000
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


class _Shown(NamedTuple):
    """An output: a picture's address, clean HTML, or the text of a stream or an error."""

    kind: str
    content: str
    width: int | None = None


def read(path: Path) -> Iterator[dict[str, Json]]:
    """The cells of a notebook in autograded/, for the templates."""
    try:
        notebook = json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return
    if OURS not in notebook["metadata"]:
        return  # Plain nbgrader wrote it, with the hidden tests in its cells and tracebacks.
    budget = safe.TimeBudget()
    for cell in notebook["cells"]:
        if OURS in cell["metadata"]:
            continue
        grading = cell["metadata"].get("nbgrader", {})
        is_code = cell["cell_type"] == "code"
        source = _whole(cell["source"])
        if is_code and source.strip():
            source = as_code(source, budget)
        outputs = map(_output, filter(_is_for_students, cell.get("outputs", ())))
        yield {
            "html": (source := source.strip()),
            "contents": contents(source, is_code, *outputs),
            "grade_id": grading.get("grade_id"),
            "is_answer": grading.get("solution", False),
            "is_own": FROM_MASTER not in cell["metadata"],
        }


@lru_cache(maxsize=256)  # Most cells are the same for the whole class.
def contents(html: str, is_code: bool = False, *outputs: _Shown) -> Markup:
    """A cell's source, given as safe HTML, with its outputs below it."""
    return Markup(templates.render("cells.html.j2", html=html, is_code=is_code, outputs=outputs))


@lru_cache(maxsize=256)
def _highlight(code: str) -> str:
    if len(code) > MOST_HIGHLIGHTED:
        raise safe.TooCostlyError
    return str(highlight(code, _LEXER, _FORMATTER))


_picture = lru_cache(maxsize=32)(safe.picture)


def _whole(text: str | list[str]) -> str:
    """A marker who opened the notebook in Jupyter has saved it in lines."""
    return text if isinstance(text, str) else "".join(text)


def _is_for_students(output: Output) -> bool:
    return OURS not in output.get("metadata", {})


def _output(output: Output) -> _Shown:
    if output["output_type"] == "stream":
        return _Shown(output["name"], _whole(output["text"]))
    if output["output_type"] == "error":
        return _Shown("error", "\n".join(output["traceback"]))
    data = output["data"]
    for kind in safe.PICTURE_TYPES:
        if kind in data and (address := _picture(kind, _whole(data[kind]))):
            return _Shown("picture", address, output["metadata"].get(kind, {}).get("width"))
    if "text/html" in data:
        return _Shown("html", _whole(data["text/html"]))
    return _Shown("stdout", _whole(data.get("text/plain", "")))


def as_code(source: str, budget: safe.TimeBudget) -> str:
    coloured = None if source.startswith("%%") else budget.render(_highlight, source)
    return safe.preformatted(source) if coloured is None else f"<pre>{coloured}</pre>"


@lru_cache(maxsize=1024)
def as_prose(text: str, keeps_lines: bool = False) -> str:
    """Markdown and formulas. With `keeps_lines`, a line ends where its writer ended it."""
    text = safe.text(text)
    source = text.replace("\n", "  \n") if keeps_lines else text
    return text and (safe.TimeBudget().render(markdown.render, source) or safe.preformatted(text))


def as_lesson(text: str, lab: Lab, notebook: str) -> str:
    """Some of a lab's own prose, with the pictures that it names."""
    attachments = {
        name: each for cell in lab.master(notebook).cells for name, each in cell.attachments.items()
    }
    render = partial(markdown.render, pictures=pictures(text, attachments, lab.files))
    return text and (safe.TimeBudget().render(render, text) or safe.preformatted(text))


def as_model(lab: Lab, place: Place) -> str:
    """A question's model answer. A task has none."""
    cell = lab.cells[place]
    model = "" if cell.role is Role.TASK else exercises.model_answer(cell)
    is_code = model and cell.cell_type == "code"
    return as_code(model, safe.TimeBudget()) if is_code else as_lesson(model, lab, place[0])
