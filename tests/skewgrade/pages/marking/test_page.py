"""The marking page in a real browser, served by the real command."""

import pytest
import requests
from nbformat import v4
from playwright.sync_api import expect

from browser import chromium, open_tab
from classroom import RIGHT, by_student, cell, feedback, filled, grade, hand_in, release
from gradebooks import results
from graded import png
from marker import press, serving, settle, visit
from notebooks import given, make_course, skewgrade, small_lab, text, written
from skewgrade.core.course import Course
from skewgrade.lab import master

HOSTILE = "<script>alert(1)</script> <img src=x onerror=alert(1)>\n\n$x^2$ ![](attachment:p.png)"
COPIED = (
    "Most of the spots are harmless ones, so that a lazy rule which never raises any alarm "
    "still looks clever on paper."
)
WHY = {"s01": HOSTILE, "s02": COPIED, "s03": COPIED.upper(), "s04": "Luck.", "s05": "Luck."}


def lab_with_every_kind():
    cells = small_lab()
    cells[-1] = written(
        "why",
        "The majority class swamps it.",
        "- 1 point: the base rate.\n- 1 point: a rule that flags nothing.",
    )
    plot = v4.new_code_cell("### BEGIN SOLUTION\nprint(TP)\n### END SOLUTION", id="show")
    plot.metadata = written("show", "", "").metadata
    task = text("tidy", "### Task 1\n\nTidy your code.")
    task.metadata = given("tidy", "").metadata
    task.metadata["nbgrader"].update(task=True, points=1)
    return [*cells, text("ask-show", "Show the true positives."), plot, task]


@pytest.fixture
def root(tmp_path):
    make_course(tmp_path, lab_with_every_kind())
    for student, why in WHY.items():
        notebook = filled(release(tmp_path), {**RIGHT, "why": why, "show": "print('found', TP)"})
        if why == HOSTILE:
            cell(notebook, "why")["attachments"] = {"p.png": {"image/png": png()}}
        hand_in(tmp_path, student, notebook)
    grade(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def why(root):
    course = Course.open(root)
    return [each.marks[2].manual for each in results(course, master.load(course, "small")).values()]


def go_to(page, words):
    for _ in range(5):
        if words in page.inner_text("#answer"):
            return
        press(page, "ArrowRight")
    raise AssertionError(f"{words} was never shown")


def test_a_lab_is_marked_by_keyboard_and_students_text_stays_text(root, browser):
    with serving(root) as served, open_tab(browser, 1400) as tab:
        page = visit(tab, served.url, "first")
        press(page, "Enter")  # With nothing ticked, this gives no mark.
        assert why(root) == [None] * 5
        go_to(page, "Luck.")
        press(page, "0")
        go_to(page, "<script>alert(1)</script>")
        assert page.locator("#answer math, #answer img[src^=data]").count() == 2
        press(page, "1", "i")
        page.keyboard.type("Too <b>short</b>.")
        page.keyboard.press("Tab")
        page.keyboard.type("-0,5")
        press(page, "Enter", "3", "c")  # The first tick has outlasted the change of the rubric.
        page.keyboard.type("Say more.")
        press(page, "Enter", "s", "w", "q", "f")
        assert why(root)[0] == 0.5 and sorted(why(root)[1:]) == [0, 0, 0.5, 2]
        press(page, "u")
        assert why(root).count(None) == 1
        press(page, "Shift+Digit2", "]")
        assert sorted(why(root)) == [0, 0, 0.5, 0.5, 1]
        expect(page.locator("#answer")).to_contain_text("found 31")
        expect(page.locator("#answer")).to_contain_text("The same answer from 5 students")
        press(page, "f", "]")
        expect(page.locator("#brief")).to_contain_text("Tidy your code.")
        expect(page.locator("#answer")).to_contain_text("recall = TP")
        press(page, *"ffff", "n", "l", "ArrowRight")
        expect(page.locator(".sides")).to_contain_text("s03")
        assert [each.lower() for each in page.locator("mark").all_inner_texts()] == [
            COPIED[:-1].lower()
        ] * 2
        assert not (tab.dialogs or tab.errors or tab.remote)
    assert "Say more." in feedback(root, "s01") and "The base rate." in feedback(root, "s01")
    assert not any(each.held for each in by_student(grade(root)).values())
    assert "copied" not in feedback(root, "s03")
    assert skewgrade(root, "similar", "small").stdout.splitlines()[1].startswith("s02,s03,")


def test_a_box_has_the_focus_at_once_so_that_no_typed_letter_gives_a_mark(root, browser):
    opening = "(summary) => { summary.click(); return document.activeElement.name; }"
    with serving(root) as served, open_tab(browser, 1400) as tab:
        page = visit(tab, served.url)
        for summary in (".edit summary", "#new-item summary"):
            assert page.locator(summary).first.evaluate(opening) == "text"


def test_review_and_unreadable_work_are_settled_by_keyboard(root, browser):
    hand_in(root, "s06", filled(release(root), {**RIGHT, "recall": "import not_installed"}))
    hand_in(root, "s07", b"My answer is <b>0.62</b>.")
    grade(root)

    def give(points, reason):
        press(page, "o")
        page.keyboard.type(points)
        page.keyboard.press("Tab")
        page.keyboard.type(reason)
        press(page, "Enter")

    with serving(root) as served, open_tab(browser, 1400) as tab:
        page = visit(tab, served.url, "first")
        press(page, "v", "Enter")
        expect(page.locator(".cause").first).to_contain_text("not_installed")
        give("1,5", "It ran on the hub.")
        press(page, "a", "Enter")
        expect(page.locator("pre")).to_contain_text("My answer is <b>0.62</b>.")
        give("2", "Read by hand.")
        press(page, "h")
        expect(page.locator("#history")).to_contain_text("Why: It ran on the hub.")
        assert not tab.errors
    found = by_student(grade(root))
    assert (found["s06"].status, found["s06"].marks[0].score) == ("graded", 1.5)
    assert (found["s07"].score, found["s07"].held) == (2, "")


def test_a_save_outlasts_a_killed_server_and_a_reloaded_page(root, browser):
    with open_tab(browser) as tab:
        with serving(root) as served:
            page = visit(tab, served.url)
            press(page, "f")
            served.process.kill()
        page.keyboard.press("0")
        expect(page.locator("#alert")).to_contain_text("Not saved yet")
        assert why(root).count(None) == 3
        with serving(root) as again:
            settle(page)
            assert (again.url, why(root).count(0), page.inner_text("#alert")) == (served.url, 1, "")
            again.process.kill()
        page.keyboard.press("Shift+Digit1")
        expect(page.locator("#alert")).to_contain_text("Not saved yet")
        page.close()
        with serving(root):
            tab.page = page.context.new_page()
            visit(tab, served.url)
            expect(tab.page.locator("nav")).to_contain_text("4/5")
    assert why(root).count(1) == 1


def test_only_a_request_with_the_token_from_our_own_page_is_answered(root):
    body = {"id": "1", "tab": "1", "view": {"page": "question"}}
    with serving(root) as served, requests.Session() as http:
        http.trust_env = False
        bare = served.url.partition("?")[0]
        assert "Luck." in http.post(served.url, json=body).text
        for refused in (
            http.get(bare),
            http.post(bare, json=body),
            http.post(f"{bare}?token=é", json=body),
            *(
                http.post(served.url, json=body, headers={"Origin": o})
                for o in ("null", "http://127.0.0.1:1")
            ),
        ):
            assert refused.status_code == 403 and "Luck" not in refused.text
        assert http.post(served.url, data="{").status_code == 422
        assert served.url in skewgrade(root, "mark", "small").stdout
    assert (root / ".skewgrade/marking.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_page_is_wider_than_a_phone(root, browser, scheme):
    def fits():
        return tab.page.evaluate("document.documentElement.scrollWidth") <= 390

    def is_dark():
        return (
            tab.page.evaluate("getComputedStyle(document.body).backgroundColor")
            != "rgb(255, 255, 255)"
        )

    skewgrade(root, "report", "small")
    with serving(root) as served, open_tab(browser, 390, color_scheme=scheme) as tab:
        visit(tab, served.url)
        for key in "fvlh":
            press(tab.page, key)
            assert fits() and is_dark() == (scheme == "dark"), key
        for path in ("feedback/s01/small/small.html", "reports/small.html"):
            tab.page.goto((root / path).as_uri())
            assert fits() and is_dark() == (scheme == "dark"), path
