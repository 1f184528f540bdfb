"""A real `skewgrade mark` on loopback, and a marker's hands on its page."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from notebooks import BIN


@dataclass
class Served:
    url: str
    process: subprocess.Popen


@contextmanager
def serving(root, lab="small"):
    command = [BIN / "skewgrade", "mark", lab]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Served(re.search(r"http\S+", process.stdout.readline())[0], process)
        finally:
            process.terminate()


def settle(page):
    page.locator('main[aria-busy="false"]').wait_for()
    return page


def visit(tab, url, marker=""):
    tab.page.goto(url)
    if marker:
        settle(tab.page).fill("#marker", marker)
        tab.page.keyboard.press("Escape")
    return settle(tab.page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)
