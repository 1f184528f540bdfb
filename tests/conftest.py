"""`pytest --quick`, which is `make quick`: the tests that run within pytest's own process."""

import os
import sys

import jpype
import pytest

import browser


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip tests that start other programs")


def pytest_configure(config):
    """A test is skipped as it reaches for such a thing, so that there is no list to keep."""
    if config.getoption("--quick"):
        jpype.startJVM = lambda *args, **kwargs: pytest.skip("needs Java")
        browser.chromium = lambda: pytest.skip("needs a browser")
        sys.addaudithook(_skip_at_a_program)


def _skip_at_a_program(event, arguments):
    """Ours are all in the environment: Python, our commands and nbgrader's."""
    is_ours = event == "subprocess.Popen" and os.fspath(arguments[0]).startswith(sys.prefix)
    if is_ours and "PYTEST_CURRENT_TEST" in os.environ:
        pytest.skip("needs a notebook's process or a command")
