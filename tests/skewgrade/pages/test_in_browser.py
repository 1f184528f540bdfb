"""In Chromium and a real formgrader, nothing of a student's runs or loads."""

import base64
import json

import nbformat
import pytest

from browser import chromium, open_tab
from formgrader import serving, submission
from graded import graded, png, result, shown
from notebooks import make_course
from skewgrade.core.course import Course
from skewgrade.core.model import Mark, Status, Student, WorkCell
from skewgrade.gradebook import open_book
from skewgrade.lab import master
from skewgrade.pages import feedback

# Each sets off an alert, or asks the test's own server for /beacon.
IMG = '<img src="/beacon" onerror="alert(1)">'
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(2)"><image href="/beacon"/></svg>'
SVG64 = base64.b64encode(SVG.encode()).decode()
HTML = [
    IMG,
    SVG,
    "<script>alert(3)</script>",
    '<iframe srcdoc="<script>alert(4)</script>"></iframe>',
    '<details open ontoggle="alert(5)">x</details>',
    '<a href="javascript:alert(6)">link</a> <a href="files/javascript:alert(6)">link</a>',
    '<style>@import "/beacon"; .score { display: none }</style>',
    '<p style="background: url(/beacon); position: fixed">x</p>',
    '<link rel="stylesheet" href="/beacon"><video poster="/beacon"></video><img srcset="/beacon">',
    '<table background="/beacon"><td>x</table>',
    f'<object data="data:image/svg+xml;base64,{SVG64}"></object>',
    f"<math><mtext><table><mglyph><style><!--</style><a title='--&gt;{IMG}'>",
    f"<noscript><p title='</noscript>{IMG}'>",
    f"</div></div></pre></textarea>{IMG}",
    '<input id="why" class="score"><p id="why" class="score" data-link="x" name="getElementById">',
]
MARKDOWN = [
    *HTML,
    "[link](javascript:alert(7)) [link](JaVa&#83;cript:alert(7))",
    "![](/beacon) <javascript:alert(7)>",
    "[link](files/javascript:alert(7))",
    f"```mermaid\n{IMG}\n```",
    f'```"><img/src=/beacon>\n{IMG}\n```',
    rf"$\text{{{IMG}}}$ $\href{{javascript:alert(8)}}{{x}}$",
    r"$\style{background:url(/beacon)}{x}$",
    f"$$`$${IMG}`",
    f"<div>\n\n# {IMG}\n\n<pre>\n\n{IMG}</pre>",
    f"<a title='$\\text{{'>{IMG}}}$'>x</a>",
    "![](attachment:quote.png) ![](attachment:drawing.svg) ![](attachment:absent.png)",
]
ATTACHMENTS = {
    "quote.png": {"image/png": 'AAAA" onerror="alert(9)'},
    "drawing.svg": {"image/svg+xml": SVG64},
}
OUTPUTS = [
    *(shown({"text/html": markup}) for markup in HTML),
    *(shown({kind: text}) for text in MARKDOWN for kind in ("text/markdown", "text/latex")),
    *(shown({kind: IMG}) for kind in ("text/plain", "text/vnd.mermaid", "image/png", "image/gif")),
    shown({"application/javascript": "alert(10)"}),
    shown({"application/vnd.jupyter.widget-view+json": {"model_id": f"</script>{IMG}"}}),
    shown({"image/svg+xml": SVG}) | {"svg_filename": "/beacon"},
    shown({"image/png": png()}, filenames={"image/png": "/beacon"}, width=f'">{IMG}'),
    shown({"text/html": "<b>x</b>"}, **{"text/html": {"isolated": True}}),
    {"output_type": "execute_result", "data": {"text/plain": "1"}, "execution_count": IMG},
    {"output_type": "stream", "name": IMG, "text": f"\x1b[31m{IMG}\x1b[{IMG}m"},
    {"output_type": "error", "ename": IMG, "evalue": IMG, "traceback": [IMG]},
]
STUDENT = Student("s01", IMG, f"O'Neil & {IMG}", IMG)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """s01 has been through our writer. s02's notebook is as plain nbgrader would leave it."""
    course = Course.open(make_course(tmp_path_factory.mktemp("course")))
    lab = master.load(course, "small")
    own = [
        WorkCell(f"m{n}", "markdown", text, None, ATTACHMENTS) for n, text in enumerate(MARKDOWN)
    ]
    own += [WorkCell(f'">{IMG}', "raw", IMG, None), WorkCell("why", "code", f"%%html\n{IMG}", None)]
    hostile = graded(
        lab,
        answers={"why": f"If a < b then $\\frac{{a}}{{b}} < 1$. {IMG}", "recall": IMG},
        own=own,
        outputs={"recall": tuple(OUTPUTS)},
        marks={"test-recall": Mark(0, (f"NameError: {IMG}",))},
        status=Status.REVIEW,
        notes=(IMG,),
    )
    with open_book(course) as book:
        book.sync(lab)
        book.add_students([STUDENT])
        book.save(lab, [hostile, graded(lab, "s02")])
    feedback.write_autograded(course, lab, hostile)
    standing = result(lab, hostile, student=STUDENT, comments={("small", "why"): IMG})
    feedback.refresh(course, lab, [standing])

    raw = master.released(lab.notebooks[0])
    raw.cells.append(nbformat.v4.new_markdown_cell(IMG))
    for student in ("s01", "s02"):
        course.folder("submitted", "small", student).mkdir(parents=True)
    course.folder("autograded", "small", "s02").mkdir(parents=True)
    nbformat.write(raw, course.folder("autograded", "small", "s02") / "small.ipynb")
    return course


@pytest.fixture(scope="module")
def formgrader(course, browser, tmp_path_factory):
    with serving(course, tmp_path_factory.mktemp("home")) as visit:
        yield visit


def trouble(tab):
    return tab.dialogs + tab.remote + [url for url in tab.requests if "beacon" in url]


def test_the_detector_fires_on_a_notebook_that_we_did_not_write(browser, course, formgrader):
    with open_tab(browser) as tab:
        formgrader(tab, submission(course, "s02"))
        assert tab.dialogs == ["1"]
        assert any(url.endswith("/beacon") for url in trouble(tab))


def test_formgrader_runs_nothing_and_still_marks(browser, course, formgrader):
    # The page's policy is a second line of defence: the first must hold without it.
    with open_tab(browser, bypass_csp=True) as tab:
        page = tab.page
        formgrader(tab, submission(course, "s01"))
        assert trouble(tab) + tab.errors == []
        assert page.locator("#notebook").locator("script, style, iframe, a[href]").count() == 0
        assert page.locator("#why").count() == 1
        assert page.locator(".score").count() == 3
        assert STUDENT.last_name in page.locator("a.name-shown").text_content()
        answer = page.locator(".nbgrader_cell", has=page.locator("#why"))
        assert "If a < b then" in answer.inner_text()
        assert answer.locator("mfrac").is_visible()

    with open_tab(browser) as tab:
        formgrader(tab, submission(course, "s01"))
        tab.page.wait_for_function("() => formgrader.grades && formgrader.grades.loaded")
        tab.page.fill("#why", "1.5")
        with tab.page.expect_response(lambda response: response.request.method == "PUT") as saved:
            tab.page.keyboard.press("Tab")
        assert json.loads(saved.value.text())["manual_score"] == 1.5
        assert tab.page.evaluate("formgrader.loaded")
        assert trouble(tab) + tab.errors == []


@pytest.mark.parametrize(
    "path", ["manage_students", "manage_submissions/small", "gradebook/small/small"]
)
def test_a_name_stays_text_in_formgraders_lists(browser, formgrader, path):
    with open_tab(browser) as tab:
        formgrader(tab, path)
        tab.page.wait_for_selector(".dataTables_filter")
        assert STUDENT.last_name in tab.page.locator("#main-table").text_content()
        assert trouble(tab) == []


@pytest.mark.parametrize("bypass_csp", [True, False])
def test_feedback_runs_and_loads_nothing_and_shows_formulas_and_pictures(
    browser, course, bypass_csp
):
    address = (course.folder("feedback", "small", "s01") / "small.html").as_uri()
    with open_tab(browser, bypass_csp=bypass_csp) as tab:
        page = tab.page
        page.goto(address, wait_until="networkidle")
        assert trouble(tab) == []
        assert tab.requests == [address]
        assert page.locator("script, iframe, object, input, #notebook a[href]").count() == 0
        assert STUDENT.last_name in page.locator("header").inner_text()
        above, below = (part.bounding_box() for part in page.locator("#mark-why mfrac > *").all())
        assert above["y"] + above["height"] <= below["y"]
        assert page.get_by_alt_text("A plot").evaluate("image => image.naturalWidth") == 8
