"""The page that a student gets back: the marks and hints, then the notebook."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from skewgrade.core.model import OURS, Json, Lab, Mark, Master, Output, RecordedMark, Result
from skewgrade.core.untrusted_folder import FolderContents
from skewgrade.lab import secrets
from skewgrade.pages import markdown, safe, templates

log = logging.getLogger("skewgrade")
MOST_HIGHLIGHTED = 10_000
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


@dataclass(frozen=True)
class ExerciseFeedback:
    mark: RecordedMark
    comments: tuple[str, ...]
    """People's comments on its answers, as safe HTML."""

    @property
    def verdict(self) -> str:
        score = self.mark.score
        if score is None:
            return "waiting"
        return "full" if score >= self.mark.points - 1e-9 else "part" if score > 0 else "none"

    @property
    def hints(self) -> tuple[str, ...]:
        """The test's hints, unless a person has overruled it with full marks."""
        overruled = self.mark.manual is not None and self.mark.manual >= self.mark.points
        return () if overruled else self.mark.automatic.hints


def proved(
    lab: Lab,
    master: Master,
    result: Result,
    autograded: Path,
    submitted: Callable[[], FolderContents],
) -> bytes:
    """The page, or the marks alone if it would tell the student a secret that they do not have."""
    cells = list(_cells(autograded)) if result.status.has_score else []
    page = _render(lab, master, result, cells).encode(errors="replace")

    def known() -> Iterator[bytes]:
        # A right answer may be the solution word for word, and a marker may quote the scheme.
        answers = (cell["html"] for cell in cells if cell["is_answer"])
        for text in (*answers, *result.comments.values()):
            yield text.encode(errors="replace")
        yield from (*submitted().files.values(), *lab.files.values())

    # In parts, since those that the class shares are searched once.
    if secret := secrets.leak(lab.secrets, page.split(b'<div class="cell'), known()):
        log.warning(
            "The feedback of %s shows the marks alone, as its hints or outputs held %s.",
            result.student.id,
            secret,
        )
        marks = tuple(replace(m, automatic=Mark(m.automatic.score)) for m in result.marks)
        bare = replace(result, notes=(), marks=marks)
        return _render(lab, master, bare, []).encode(errors="replace")
    return page


def _render(lab: Lab, master: Master, result: Result, cells: list[dict[str, Json]]) -> str:
    exercises, loose_comments = _exercises(master, result)
    is_by_cell = result.status.has_score and result.whole_mark is None
    return templates.render(
        "feedback.html.j2",
        lab=lab.name,
        notebook=master.name if len(lab.notebooks) > 1 else "",
        result=result,
        exercises=exercises if is_by_cell else {},
        loose_comments=loose_comments,
        waiting=[mark.points for mark in result.unmarked],
        cells=cells,
    )


def _exercises(master: Master, result: Result) -> tuple[dict[str, ExerciseFeedback], list[str]]:
    """Each graded cell with the comments on the answers that lead up to it, and those left over."""
    marks = {mark.grade_id: mark for mark in result.marks if mark.notebook == master.name}
    exercises = {}
    comments: list[str] = []
    for cell in master.cells:
        if comment := result.comments.get((master.name, cell.grade_id or "")):
            # Formgrader tells markers that they can write markdown and formulas.
            comment = safe.text(comment)
            markup = safe.TimeBudget().render(markdown.render, comment)
            comments.append(markup or safe.preformatted(comment))
        if cell.grade_id in marks:
            exercises[cell.grade_id] = ExerciseFeedback(marks[cell.grade_id], tuple(comments))
            comments = []
    return exercises, comments


def _cells(path: Path) -> Iterator[dict[str, Json]]:
    try:
        notebook = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return
    if OURS not in notebook["metadata"]:
        return  # Plain nbgrader wrote it, with the hidden tests in its cells and tracebacks.
    budget = safe.TimeBudget()
    for cell in notebook["cells"]:
        if OURS in cell["metadata"]:
            continue
        grading = cell["metadata"].get("nbgrader", {})
        is_code = cell["cell_type"] == "code"
        # A marker who opened the notebook in Jupyter has saved it in lines.
        source = "".join(cell["source"])
        if is_code and source.strip():
            coloured = None if source.startswith("%%") else budget.render(_highlight, source)
            source = safe.preformatted(source) if coloured is None else f"<pre>{coloured}</pre>"
        yield {
            "is_code": is_code,
            "html": source.strip(),
            "outputs": [_output(one) for one in cell.get("outputs", ()) if _is_for_students(one)],
            "grade_id": grading.get("grade_id"),
            "is_answer": grading.get("solution", False),
        }


@lru_cache(maxsize=256)
def _highlight(code: str) -> str:
    if len(code) > MOST_HIGHLIGHTED:
        raise safe.TooCostlyError
    return str(highlight(code, _LEXER, _FORMATTER))


def _is_for_students(output: Output) -> bool:
    return OURS not in output.get("metadata", {})


def _output(output: Output) -> dict[str, Json]:
    if output["output_type"] == "stream":
        return {"kind": output["name"], "text": "".join(output["text"])}
    if output["output_type"] == "error":
        return {"kind": "error", "text": "\n".join(output["traceback"])}
    data = output["data"]
    for kind in safe.PICTURE_TYPES:
        if address := safe.picture(kind, data.get(kind)):
            width = output["metadata"].get(kind, {}).get("width")
            return {"kind": "picture", "address": address, "width": width}
    if "text/html" in data:
        return {"kind": "html", "html": "".join(data["text/html"])}
    return {"kind": "stdout", "text": "".join(data.get("text/plain", ""))}
