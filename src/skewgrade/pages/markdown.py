"""Markdown as Jupyter reads it, to safe HTML with its formulas in MathML."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import tostring

import mistune
from latex2mathml.converter import convert_to_element

from skewgrade.pages import safe

MOST_MARKDOWN = 30_000

# Formulas are lifted out first, as in Jupyter, or their `_`, `*` and `|` would be read as markup.
_CODE_OR_FORMULA = re.compile(
    r"""(?<!`)(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`)
    | \$\$(?P<display>.{1,2000}?)\$\$
    | \\\\\[(?P<bracketed>.{1,2000}?)\\\\\]
    | \\\\\((?P<parenthesised>.{1,2000}?)\\\\\)
    | (?P<environment>\\begin\{(?P<name>[a-z]{1,20}\*?)\}.{1,2000}?\\end\{(?P=name)\})
    | \\[\\$`]
    | \$(?P<inline>(?:\\.|\n(?!\n)|[^$\\\n]){1,1000}+)\$(?!\d)""",
    re.S | re.X,
)
_PLACE = re.compile("\ue000([0-9]+)\ue001")
_MACRO = re.compile(r"\\(?:[egx]?def|let|(?:re)?new[a-z]+|provide[a-z]+|Declare[A-Za-z]+)\b")
_UNKNOWN_TAG = re.compile(rf"<(?!!--|/?(?:{'|'.join(sorted(safe.TAGS))})[\s/>])", re.I)


class _Renderer(mistune.HTMLRenderer):
    """Shows what only looks like a tag, such as `<your answer>`, where a browser would hide it."""

    def inline_html(self, markup: str) -> str:
        if not _UNKNOWN_TAG.match(markup) and ("=" in markup or not _is_prose(markup)):
            return markup
        return html.escape(markup)

    def block_html(self, markup: str) -> str:
        return _UNKNOWN_TAG.sub("&lt;", markup) + "\n"


def _is_prose(tag: str) -> bool:
    """Whether this is like the middle of `a<b and c>d`."""
    return not tag.startswith("<!--") and len(tag.strip("</>").split()) > 1


_convert = mistune.create_markdown(
    # Addresses are judged afterwards, by the sanitiser.
    renderer=_Renderer(escape=False, allow_harmful_protocols=True),
    plugins=["strikethrough", "table", "url"],
)


def render(source: str, pictures: safe.Pictures | None = None) -> str:
    if len(source) > MOST_MARKDOWN:
        raise safe.TooCostlyError
    formulas: list[str] = []

    def lift(match: re.Match[str]) -> str:
        inline = match["inline"] or match["parenthesised"]
        latex = inline or match["display"] or match["bracketed"] or match["environment"]
        if not latex:
            return match[0]
        formulas.append(_formula(latex, not inline) or f"<code>{html.escape(match[0])}</code>")
        return f"\ue000{len(formulas) - 1}\ue001"

    markup = str(_convert(_CODE_OR_FORMULA.sub(lift, source.replace("\ue000", ""))))
    # Each formula goes back once, however often a link's reference repeats its place.
    waiting = {str(index): formula for index, formula in enumerate(formulas)}
    return safe.clean(_PLACE.sub(lambda place: waiting.pop(place[1], ""), markup), pictures)


@lru_cache(maxsize=256)
def _formula(latex: str, display: bool) -> str | None:
    if _MACRO.search(latex):  # A few macros can expand without end.
        return None
    # The converter knows `align*`, but lays out no columns for its relatives.
    latex = re.sub(r"\\(begin|end)\{(?:aligned|align|eqnarray\*?)\}", r"\\\1{align*}", latex)
    try:
        math = convert_to_element(latex, display="block" if display else "inline")
    except Exception:  # It raises many kinds for faulty LaTeX, with no base in common.
        return None
    for element in math.iter():
        # It leaves character references and `<` alike unescaped.
        element.text = html.unescape(element.text or "")
    return tostring(math, encoding="unicode", short_empty_elements=False)
