"""The notebook that formgrader shows.

Formgrader puts a notebook's markdown and HTML into its page unchecked. So the markdown is
rendered and cleaned here, and stored in a form that a second rendering leaves as it is.
"""

import base64
import html
import mimetypes
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from urllib.parse import quote

from skewgrade.core.model import (
    OURS,
    Graded,
    GradedWork,
    Json,
    Lab,
    Mark,
    Output,
    Role,
    Status,
    WorkCell,
)
from skewgrade.pages import markdown, outputs, safe
from skewgrade.pages.templates import number

FROM_MASTER = "skewgrade_from_master"
"""The metadata key of each cell that is not one of the student's own."""
MOST_SOURCE = 200_000

# One line that starts with a block's tag is raw HTML to every markdown renderer. The rest are
# what nbconvert looks for regardless: formulas, and links that it strips of `files/`.
_INERT = {"\n": "&#10;", "\r": "&#10;", "$": "&#36;", "\\": "&#92;", "[": "&#91;"}
_INERT["files/"] = "files&#47;"


def build(lab: Lab, graded: Graded, work: GradedWork) -> dict[str, Json]:
    budget = safe.TimeBudget()
    cells = [_cell(lab, work, cell, budget) for cell in work.work.cells]
    if graded.notes or graded.status is not Status.GRADED:
        kind = "warning" if graded.status is Status.REVIEW else "info"
        notice = _seal(_alert(kind, f"Status: {graded.status}", graded.notes))
        cells.insert(0, {"cell_type": "markdown", "metadata": {OURS: True}, "source": notice})
    for index, cell in enumerate(cells):
        cell["id"] = f"cell-{index}"  # A student's own ids would reach the page.
    metadata = {**work.work.master.metadata, OURS: True}
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}


def _cell(lab: Lab, work: GradedWork, cell: WorkCell, budget: safe.TimeBudget) -> dict[str, Json]:
    master = cell.master
    is_given = master is not None and not master.is_students
    source = safe.text(master.source if master and is_given else cell.source)
    if len(source) > MOST_SOURCE:
        source = f"{source[:MOST_SOURCE]}\n[Cut here. The whole cell is in the submitted file.]"
    node: dict[str, Json] = {"metadata": {**master.metadata, FROM_MASTER: True} if master else {}}
    if cell.cell_type == "code":
        shown = outputs.normalise(work.outputs.get(cell.id, ()), budget)
        if master and master.grade_id and master.role is Role.TEST:
            shown.append(_verdict(work.marks[master.grade_id], master.points))
        return node | {
            "cell_type": "code",
            "source": source,
            "outputs": shown,
            "execution_count": None,
        }
    if cell.cell_type == "markdown":
        attachments = {**(master.attachments if master else {}), **cell.attachments}
        shown_pictures = pictures(source, attachments, lab.files)
        if is_given:
            return node | {
                "cell_type": "markdown",
                "source": _lesson(source, *shown_pictures.items()),
            }
        markup = budget.render(partial(markdown.render, pictures=shown_pictures), source)
    else:
        markup = None
    return node | {"cell_type": "markdown", "source": _seal(markup or safe.preformatted(source))}


@lru_cache(maxsize=1024)
def _lesson(source: str, *pictures: tuple[str, str]) -> str:
    """The master's prose, which is the same for the whole class."""
    markup = safe.TimeBudget().render(partial(markdown.render, pictures=dict(pictures)), source)
    return _seal(safe.preformatted(source) if markup is None else markup)


def _seal(markup: str) -> str:
    for active, inert in _INERT.items():
        markup = markup.replace(active, inert)
    return f'<div class="tex2jax_ignore">{markup}</div>'


def pictures(
    source: str, attachments: Mapping[str, Json], files: Mapping[str, bytes]
) -> dict[str, str]:
    """What a cell can show: the pictures pasted into it, and those released with the lab."""
    if "![" not in source and "<img" not in source.lower():
        return {}
    found = {}
    for name, content in files.items():
        kind = mimetypes.guess_type(name)[0]
        if kind in safe.PICTURE_TYPES and (name in source or quote(name) in source):
            found[name] = found[f"./{name}"] = safe.picture(
                kind, base64.b64encode(content).decode()
            )
    for name, bundle in attachments.items():
        for kind in safe.PICTURE_TYPES:
            if isinstance(bundle, Mapping) and kind in bundle:
                found[f"attachment:{safe.text(name)}"] = safe.picture(kind, bundle[kind])
    return {
        spelling: address
        for name, address in found.items()
        if address
        for spelling in (name, quote(name, safe="/:"))
    }


def _verdict(mark: Mark, points: float) -> Output:
    score = mark.score or 0
    kind = "success" if score >= points else "warning" if score else "danger"
    heading = f"Automatic mark: {number(score)} of {number(points)}"
    plain = safe.text("\n".join([heading, *mark.hints]))
    data = {"text/html": _alert(kind, heading, mark.hints), "text/plain": plain}
    return outputs.display(data, **{OURS: True})


def _alert(kind: str, heading: str, lines: Iterable[str]) -> str:
    """A box in the style of formgrader's own, which uses Bootstrap."""
    body = "".join(f"<br>{html.escape(safe.text(line))}" for line in lines)
    return f'<div class="alert alert-{kind} tex2jax_ignore"><strong>{heading}</strong>{body}</div>'
