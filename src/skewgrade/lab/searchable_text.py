"""Whatever text can be got out of a file, in a form that no editor or exporter changes."""

import bz2
import codecs
import gzip
import html
import io
import logging
import lzma
import re
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

MOST_MB = 1000
"""How much one file may unpack to."""
_DEEPEST = 8
_KEPT = b"=+/()[]"
_DROPPED = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte not in _KEPT)
_LOWER = bytes(range(256)).lower()
_EMBEDDED = re.compile(r";base64,[A-Za-z0-9+/=]+")
_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


class TooLarge(Exception):
    """The file cannot be read to its end, so nothing is proved of it."""


def flatten(text: str) -> bytes:
    """Letters, digits and a few operators: no spacing, quotes, comment signs or markdown."""
    if not text.isascii():
        text = re.sub(r"[^\w\x00-\x7f]+", "", unicodedata.normalize("NFKC", text))
    return text.encode().translate(_LOWER, _DROPPED)


def texts_in(content: bytes) -> Iterator[bytes]:
    """Flattened, the file and all that is packed in it, each as plain text, JSON and HTML."""
    room = MOST_MB * 2**20
    waiting = [iter([content])]
    while waiting:
        if (data := next(waiting[-1], None)) is None:
            waiting.pop()
            continue
        if (room := room - len(data)) < 0 or len(waiting) > _DEEPEST:
            raise TooLarge
        waiting.append(_packed(data, room + 1))
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = _EMBEDDED.sub("", data.decode("utf-16" if is_wide else "utf-8", "ignore"))
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
        if text.startswith("{\\rtf"):
            text = re.sub(r"\\[a-z]+-?\d*", "", text)
        yield flatten(text)
        if (shown := html.unescape(re.sub(r"<[a-zA-Z/][^<>]*>", "", text))) != text:
            yield flatten(shown)


def _packed(data: bytes, most: int) -> Iterator[bytes]:
    """The start of each file in an archive, or a PDF's text. Office documents are zip files."""
    file = io.BytesIO(data)
    # What is damaged or locked cannot be opened by students either. Each library fails its own way.
    with suppress(Exception):
        if data.startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(file)
            for member in archive.infolist():
                with suppress(Exception):
                    yield archive.open(member).read(most)
        elif data.startswith(b"%PDF"):
            from pypdf import PdfReader

            logging.getLogger("pypdf").setLevel(logging.ERROR)
            yield "".join(page.extract_text() for page in PdfReader(file).pages).encode()
        elif data[257:262] == b"ustar":
            with tarfile.open(fileobj=file) as tar:
                yield from (each.read(most) for each in map(tar.extractfile, tar) if each)
        for start, unpack in _COMPRESSED.items():
            if data.startswith(start):
                yield unpack(file).read(most)
