"""From a file's bytes to plain cells, trusting nothing about the JSON's shape."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from skewgrade.core.model import MB, Json, Limits
from skewlab.releases import METADATA, cell_digest

_MOST_BRACKETS = 2_000_000
"""The most lists and objects in a notebook. Each costs Python 30 times its size in the file."""
_KINDS = {"code": "code", "markdown": "markdown", "heading": "markdown", "raw": "raw"}


class Unreadable(Exception):
    """Why a file is no notebook, in words that follow its name in a sentence."""


@dataclass(eq=False)
class Cell:
    """A cell as it was handed in, and what intake has made of it so far."""

    kind: str
    """code, markdown or raw. Empty where the file does not say."""
    source: str
    id: str = ""
    grading: Mapping[str, Json] = field(default_factory=dict)
    attachments: Mapping[str, Json] = field(default_factory=dict)
    as_released: bool = False
    """Whether it is provably as some release had it, which need not be today's master."""
    ran: bool | None = None
    """Whether it ran without an error. None if it was saved with no sign of having run."""
    label: int | None = None
    """The index of the master's cell that it stands for."""

    @property
    def grade_id(self) -> str:
        return _text(self.grading.get("grade_id"))

    def checksum_fits(self, source: str) -> bool:
        """Whether nbgrader released this cell's metadata with that source."""
        metadata = NotebookNode(nbgrader=self.grading)
        cell = NotebookNode(source=source, cell_type=self.kind, metadata=metadata)
        try:
            return bool(compute_checksum(cell) == self.grading["checksum"])
        except KeyError, TypeError, ValueError, AttributeError:  # The metadata is damaged.
            return False


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]
    released: Mapping[str, Json]
    """What its release held, as a digest of the source by cell id. Empty if that is not known."""
    damaged: int
    """How many cells had text that could not be read."""


def parse(content: bytes, limits: Limits) -> Notebook:
    document = _mapping(_json(content))
    nodes = document.get("cells")
    if isinstance(document.get("worksheets"), list) and not nodes:  # nbformat 3
        sheets = [_mapping(sheet).get("cells") for sheet in document["worksheets"]]
        nodes = [node for sheet in sheets if isinstance(sheet, list) for node in sheet]
    if not isinstance(nodes, list):
        raise Unreadable("is JSON, but has no list of cells")
    if len(nodes) > limits.cells:
        raise Unreadable(f"has {len(nodes)} cells, over the limit of {limits.cells}")
    released = _mapping(_mapping(_mapping(document.get("metadata")).get(METADATA)).get("released"))
    digests = {value for value in released.values() if isinstance(value, str)}
    cells, damaged = [], 0
    for node in map(_mapping, nodes):
        source = node.get("source", node.get("input"))
        lines = source if isinstance(source, list) else [source]
        damaged += not all(isinstance(line, str) for line in lines)
        if node:
            cell = _cell(node, _text(source))
            # An answer that repeats a given cell word for word is still an answer.
            is_answer = cell.grading.get("solution") is True
            among = [released.get(cell.id)] if is_answer else digests
            cell.as_released = cell_digest(cell.source) in among or cell.checksum_fits(cell.source)
            cells.append(cell)
    if not cells:
        raise Unreadable("is a notebook without cells")
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > (
        limits.notebook_output_mb * MB
    ):
        raise Unreadable(f"has over {limits.notebook_output_mb:g} MB of code")
    return Notebook(tuple(cells), released, damaged)


def _json(content: bytes) -> Any:
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start:
        raise Unreadable("is empty")
    for mark, what in ((b"<", "a web page (HTML)"), (b"%PDF", "a PDF"), (b"PK\3\4", "a zip file")):
        if start.startswith(mark):
            raise Unreadable(f"is {what}, not a notebook")
    if len(content) > _MOST_BRACKETS < content.count(b"[") + content.count(b"{"):
        raise Unreadable(f"has over {_MOST_BRACKETS:,} lists and objects")
    try:
        # As floats, points are spelt as in nbgrader's checksum, and no integer is too long.
        return json.loads(content, strict=False, parse_int=float)
    except RecursionError:
        raise Unreadable("is JSON that is nested too deeply") from None
    except UnicodeDecodeError as error:
        raise Unreadable(f"is not text in UTF-8 or UTF-16 (byte {error.start})") from None
    except json.JSONDecodeError as error:
        what = "JSON that is cut short or damaged" if error.pos else "not JSON, as a notebook is"
        raise Unreadable(f"is {what} (line {error.lineno})") from None


def _cell(node: Mapping[str, Json], source: str) -> Cell:
    metadata = _mapping(node.get("metadata"))
    kind = _text(node.get("cell_type")).lower()
    if kind == "heading" and node.get("level") in range(1, 7):
        source = f"{'#' * int(node['level'])} {source}"
    pictures = {
        _text(name): {
            mime: _text(data)
            for mime, data in _mapping(bundle).items()
            if re.fullmatch(r"image/[a-z+]+", mime)
        }
        for name, bundle in _mapping(node.get("attachments")).items()
    }
    outputs = node["outputs"] if isinstance(node.get("outputs"), list) else []
    is_clean = all(_mapping(output).get("output_type") != "error" for output in outputs)
    return Cell(
        kind=_KINDS.get(kind, "code" if "outputs" in node else ""),
        source=source,
        id=_text(node.get("id") or metadata.get("id")),  # Colab keeps it in the metadata.
        grading=_mapping(metadata.get("nbgrader")),
        attachments={name: bundle for name, bundle in pictures.items() if bundle},
        ran=is_clean if node.get("execution_count") or outputs else None,
    )


def _mapping(value: Json) -> Mapping[str, Json]:
    return value if isinstance(value, dict) else {}


def _text(value: Json) -> str:
    """A string or a list of them, with plain line ends and no lone surrogate."""
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
