"""Making untrusted text, pictures and HTML safe for a page, at a bounded cost."""

import html
import re
import time
from collections.abc import Callable, Mapping

import nh3

Pictures = Mapping[str, str]
"""`data:` addresses, by the address that a page uses for the picture."""

PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
MOST_HTML = 500_000
MOST_TAGS = 10_000
MOST_PICTURE_BYTES = 20_000_000
RENDERING_SECONDS = 2

_TAGS = """a abbr b blockquote br caption center code col colgroup dd del details div dl dt em
    figcaption figure font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre s samp small span
    strong sub summary sup table tbody td tfoot th thead tr tt u ul var"""
_MATH_TAGS = """math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle
    msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATH_ATTRIBUTES = """accent alttext columnalign display displaystyle fence form linethickness
    mathvariant movablelimits scriptlevel stretchy width"""
TAGS = frozenset(f"{_TAGS} {_MATH_TAGS}".split())
# No id, name or class: formgrader finds its own inputs by them.
_ATTRIBUTES = {
    "*": {"style"},
    "a": {"href"},
    "details": {"open"},
    "font": {"color"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
} | {tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATH_TAGS.split()}
_STYLES = {"color", "background-color", "font-style", "font-weight", "text-align"}
_LINK = re.compile(r"https?://|mailto:", re.I)
_PICTURE = re.compile(rf"data:({'|'.join(map(re.escape, PICTURE_TYPES))});base64,[A-Za-z0-9_+/=]+")
# The tags that a parser repeats in each later block until they are closed.
_REPEATED = re.compile(
    r"""<(?P<name>a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b
    (?P<attributes>(?:[ ]+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[\w\#]+))*+[ ]*>
    (?P<closed>[^<]*+</(?P=name)>)?)?""",
    re.I | re.X | re.A,
)
_CONTROLS = re.compile(r"\x1b\[[0-?]{0,40}[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class TooCostlyError(ValueError):
    """Rendering this would take too long or give too much."""


class TimeBudget:
    """The time for rendering one notebook. What is too costly, or comes too late, stays text."""

    def __init__(self) -> None:
        self._end = time.thread_time() + RENDERING_SECONDS
        self._earliest = time.monotonic() + RENDERING_SECONDS
        """The same by a clock that is never behind, and far quicker to read."""

    def render(self, how: Callable[[str], str], source: str) -> str | None:
        if time.monotonic() > self._earliest and time.thread_time() > self._end:
            return None
        try:
            return how(source)
        except Exception:  # Nor may a parser's fault on one student's text stop the class.
            return None


def text(value: object) -> str:
    """A notebook's text, whole or in lines, without colour codes or anything unprintable."""
    if isinstance(value, list):
        value = "".join(line for line in value if isinstance(line, str))
    if not isinstance(value, str):
        return ""
    return _CONTROLS.sub("", value.encode(errors="replace").decode()).replace("\r\n", "\n")


def preformatted(source: str) -> str:
    return f"<pre>{html.escape(source, quote=False)}</pre>"


def picture(kind: str, encoded: object) -> str | None:
    """The address of a base64 picture. A browser runs and loads nothing for an SVG in `<img>`."""
    if isinstance(encoded, list):
        encoded = text(encoded)
    if not isinstance(encoded, str):
        return None
    address = f"data:{kind};base64," + encoded.replace("\n", "").replace("\r", "")
    return address if _PICTURE.fullmatch(address) else None


def clean(markup: str, pictures: Pictures | None = None) -> str:
    """HTML that runs nothing, loads nothing and cannot reach outside the element it is put in."""
    if _is_costly(markup):
        raise TooCostlyError
    embedded = 0

    def allow(tag: str, attribute: str, value: str) -> str | None:
        nonlocal embedded
        if attribute == "href":
            return value if _LINK.match(value) else None
        if attribute == "src":
            value = (pictures or {}).get(value, value)
            if embedded + len(value) > MOST_PICTURE_BYTES or not _PICTURE.fullmatch(value):
                return None
            embedded += len(value)
        return value

    cleaned = nh3.clean(
        markup,
        tags=TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=allow,
        filter_style_properties=_STYLES,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
    )
    if len(cleaned) - embedded > 10 * len(markup) + 1000:
        raise TooCostlyError
    return cleaned


def _is_costly(markup: str) -> bool:
    """Whether parsing could take quadratic time or memory, by deep or repeated tags."""
    tags = markup.count("<")
    if len(markup) > MOST_HTML or tags > MOST_TAGS:
        return True
    # Where a tag is too odd to see its end, it could be as long as the whole text.
    repeated = sum(
        len(tag["attributes"] or markup) + 50
        for tag in _REPEATED.finditer(markup)
        if not tag["closed"]
    )
    return repeated * tags > 10_000_000
