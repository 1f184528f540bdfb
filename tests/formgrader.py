"""A real formgrader on loopback."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

from nbgrader.api import Gradebook

from notebooks import BIN


@contextmanager
def serving(course, home):
    """Gives a function that opens one of formgrader's pages in a tab."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = os.urandom(16).hex()
    options = [f"--port={port}", "--ip=127.0.0.1", "--allow-root", "--ServerApp.port_retries=0"]
    # The `ai` extra brings an extension that fetches a list of prices from the web.
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [BIN / "jupyter-server", *options],
            cwd=course.root,
            env={"PATH": os.defpath, "HOME": str(home), "JUPYTER_TOKEN": token, **offline},
            stdout=log,
            stderr=log,
        )

    def visit(tab, path):
        tab.page.goto(f"http://127.0.0.1:{port}/login?next=/formgrader/{path}")
        tab.page.fill("#password_input", token)
        tab.page.click("#login_submit")
        tab.page.wait_for_url(lambda url: "/login" not in url, wait_until="networkidle")

    try:
        while "is running at" not in (home / "log").read_text():
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield visit
    finally:
        server.terminate()
        server.wait()


def submission(course, student):
    with Gradebook(course.directory.db_url, "skewlab") as book:
        return f"submissions/{book.find_submission_notebook('small', 'small', student).id}/"
