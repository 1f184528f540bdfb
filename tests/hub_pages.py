"""What people do on a hub's pages."""

import json
import tomllib
from importlib import resources

from playwright.sync_api import expect

from hubs import LAB

PATIENCE = 180_000
expect.set_options(timeout=PATIENCE)


def sign_in(page, server, login):
    page.context.set_default_timeout(PATIENCE)
    page.goto(server.hub.options.url)
    page.get_by_label("Username").fill(login)
    page.get_by_label("Password").fill(server.passwords()[login])
    page.get_by_role("button", name="Sign in").click()


def log_in(page, server, login):
    sign_in(page, server, login)
    page.locator("#jp-MainMenu").wait_for()
    page.locator("#jupyterlab-splash").wait_for(state="detached")


def menu(page, name, item):
    page.locator("#jp-MainMenu").get_by_text(name, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def fetch(page):
    menu(page, "Nbgrader", "Assignment List")
    page.get_by_role("button", name="Fetch", exact=True).click()
    page.locator("#fetched_assignments_list").get_by_text(LAB).first.click()


def open_lab(page):
    page.locator("#fetched_assignments_list .assignment-notebooks").get_by_text(LAB).click()
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()


def select_cell(page, index):
    """By the keyboard, since JupyterLab draws only the cells that are in view."""
    page.locator(".jp-Notebook").focus()
    page.keyboard.press("Escape")
    active = page.locator(".jp-Cell.jp-mod-active")
    while (now := int(active.get_attribute("data-windowed-list-index"))) != index:
        page.keyboard.press("ArrowDown" if now < index else "ArrowUp")
    return active


def write_in_cell(page, index, text):
    cell = select_cell(page, index)
    page.keyboard.press("Enter")
    cell.locator(".cm-focused").wait_for()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def answer(page, server, wrong=()):
    """Type a simulated answer to everything: a right one, but for the cells in `wrong`."""
    simulated = resources.files("skewgrade.workflows.demo") / "answers" / f"{LAB}.toml"
    answers = tomllib.loads(simulated.read_text())
    released = json.loads((server.course / "release" / LAB / f"{LAB}.ipynb").read_text())
    for index, cell in enumerate(released["cells"]):
        if choices := answers.get(cell["id"]):
            kind = "wrong" if cell["id"] in wrong else "right"
            write_in_cell(page, index, (choices.get(kind) or choices["written"])[0])


def run_all(page):
    menu(page, "Run", "Run All Cells")
    page.locator(".jp-Notebook .widget-slider").wait_for()
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()


def save(page):
    with page.expect_response(lambda one: one.request.method == "PUT" and ".ipynb?" in one.url):
        page.keyboard.press("Control+s")
