"""What a student writes or outputs stays readable, and becomes nothing but inert markup."""

import html

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters import markdown2html_mistune, strip_files_prefix

from graded import png, shown
from skewgrade.pages import autograded, markdown, outputs, safe


def soup(source, **pictures):
    return BeautifulSoup(markdown.render(source, pictures), "html.parser")


def normalised(*given):
    return outputs.normalise(given, safe.TimeBudget())


@pytest.mark.parametrize(
    "text",
    [
        "a < b & c > d",
        "a<b and c>d",
        "if p<0.5 then",
        "<your answer here>",
        "List<int>",
        "<script>alert(1)</script>",
        "It costs $5 to flag and $100 to miss.",
        "精度 is précision",
    ],
)
def test_prose_reads_as_typed(text):
    assert soup(text).get_text().strip() == text


def test_code_is_not_read_as_formulas_or_tags():
    page = soup("`$x$ <b>` and\n\n```python\ncost = '$a$'\n```")
    assert [code.get_text() for code in page("code")] == ["$x$ <b>", "cost = '$a$'\n"]
    assert not page("math")


@pytest.mark.parametrize(
    ("source", "display"),
    [
        (r"so $\frac{a_1 * b}{c_2 * d}$ holds", "inline"),
        (r"$ \frac{a}{b} $", "inline"),
        (r"\\(\frac{a}{b}\\)", "inline"),
        ("$$\n\\frac{a}{b}\n+ c\n=\nd\n$$", "block"),
        (r"\begin{align} x &= \frac{a}{b} \\ &< 1 \end{align}", "block"),
        ("| f |\n|---|\n| $\\frac{|a|}{b}$ |", "inline"),
    ],
)
def test_formulas_become_mathml(source, display):
    page = soup(source)
    assert [math["display"] for math in page("math")] == [display]
    assert page.math.mfrac
    assert not set("$&\\") & set(page.get_text())


@pytest.mark.parametrize("source", [r"$x_$", r"$\newcommand{\a}{\a\a}\a$", r"$\def\a{\a\a}\a$"])
def test_a_faulty_or_self_expanding_formula_is_shown_as_typed(source):
    assert soup(source).code.get_text() == source


def test_only_embedded_pictures_and_web_links_remain():
    address = safe.picture("image/png", png())
    source = (
        "![a](attachment:a.png) ![b](http://127.0.0.1/b.png) ![c](c.png) "
        "[d](https://example.org) [e](javascript:x) [f](files/javascript:x) [g](../next)"
    )
    page = soup(source, **{"attachment:a.png": address})
    assert [image.get("src") for image in page("img")] == [address, None, None]
    assert [link.get("href") for link in page("a")] == ["https://example.org", None, None, None]


def test_a_data_frame_keeps_its_table_and_loses_its_style_sheet():
    table = pd.DataFrame({"a<b": [1.5]})._repr_html_()
    (output,) = normalised(shown({"text/html": table, "text/plain": "plain"}))
    assert BeautifulSoup(output["data"]["text/html"], "html.parser").get_text().split() == [
        "a<b",
        "0",
        "1.5",
    ]


def test_streams_lose_colours_and_overdrawn_progress():
    stream = {"output_type": "stream", "text": ["\x1b[31m10%\r", "100%\x1b[0m\r\ndone\ud800"]}
    assert normalised(stream)[0]["text"] == "100%\ndone?"


def test_a_picture_keeps_its_width_and_no_other_metadata():
    sizes = {"image/png": {"width": 320, "alt": "x"}, "filenames": {"image/png": "//elsewhere"}}
    assert normalised(shown({"image/png": png() + "\n"}, **sizes)) == [
        shown({"image/png": png()}, **{"image/png": {"width": 320}})
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * 50_000,
        "x" * 600_000,
        "<p>" + "".join(f"<b x={n}>" for n in range(2000)) + "<p>x" * 2000,
        "<p>" + "".join(f"<b x={n}>" for n in range(200)) + "<p>x" * 200,
        f'<p><a href="http://{"x" * 100_000}">' + "<p>x" * 3000,
    ],
    ids=["deep", "long", "reopened", "reopened less", "repeated attribute"],
)
def test_costly_html_falls_back_to_its_plain_form(markup):
    assert normalised(shown({"text/html": markup, "text/plain": "plain"})) == [
        shown({"text/plain": "plain"})
    ]


def test_one_picture_cannot_be_repeated_without_bound(monkeypatch):
    address = safe.picture("image/png", png())
    monkeypatch.setattr(safe, "MOST_PICTURE_BYTES", 3 * len(address))
    assert len(soup("![](a)" * 50, a=address)("img", src=True)) == 3


def test_once_the_allowance_is_spent_everything_stays_text(monkeypatch):
    monkeypatch.setattr(safe, "RENDERING_SECONDS", -1)
    assert normalised(shown({"text/markdown": "*a*"})) == [shown({"text/plain": "*a*"})]


PIECES = """<script> </script> <img src=x onerror=f()> <a href=" javascript:f() files/ "> <math>
    </math> <mtext> <table> <svg> <style> </div> <div id=a class=b> <!-- --> <pre> <b> ` ``` $ $$
    \\text{ } \\href{ \\begin{a} \\end{a} [a]( ) ![ ] * _ # | > & &#10; &lt; mermaid src="""
markup = st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n\n", "\r", "    "])).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(markup)
def test_any_markdown_is_inert_and_passes_nbconvert_unchanged(source):
    sealed = autograded._seal(markdown.render(source))
    assert strip_files_prefix(markdown2html_mistune(sealed)).strip() == sealed
    page = BeautifulSoup(sealed, "html.parser")
    (wrapper,) = page.children
    for element in wrapper():
        assert element.name in safe.TAGS
        assert not {"id", "class", "src", "href", "onerror"} & set(element.attrs)


@settings(derandomize=True, deadline=None)
@given(st.text().map(safe.text))
def test_sealing_changes_no_text(text):
    sealed = autograded._seal(html.escape(text))
    assert html.unescape(sealed[sealed.index(">") + 1 : -6]) == text.replace("\r", "\n")


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | markup,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("width"), inner),
    max_leaves=4,
)
kinds = st.sampled_from([*safe.PICTURE_TYPES, "text/html", "text/latex", "text/plain", "a/b"])
bundle = anything | st.dictionaries(kinds, anything, max_size=3)
output = anything | st.fixed_dictionaries(
    {"output_type": st.sampled_from(["stream", "error", "display_data", "execute_result", []])},
    optional={"data": bundle, "metadata": bundle}
    | dict.fromkeys(["name", "text", "ename", "evalue", "traceback"], anything),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(output, max_size=4))
def test_outputs_of_any_shape_become_valid_ones(given):
    cell = nbformat.v4.new_code_cell()
    cell.outputs = nbformat.from_dict(normalised(*given))
    nbformat.validate(nbformat.v4.new_notebook(cells=[cell]))
