"""`skewgrade mark`: the marking page on loopback, behind a token."""

import asyncio
import getpass
import secrets
import socket
from collections.abc import Callable
from urllib.parse import quote

from filelock import FileLock, Timeout
from tornado import netutil, web

from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import read_cache, write_cache
from skewgrade.core.model import Json
from skewgrade.core.text import shorten
from skewgrade.pages.marking import server


def serve(course: Course, lab: str, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve until interrupted, and `announce` the address. A course has one server at a time.

    Its token and port are kept, so that a page with a save still waiting finds it again.
    """
    path, lock = course.state / "marking.json", FileLock(course.state / "marking.lock")
    last_port, token = read_cache(path) or (0, secrets.token_urlsafe(24))

    def address(port: int) -> str:
        return f"http://127.0.0.1:{port}/{quote(lab)}?token={token}"

    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        return announce(f"The marking page is being served already, at {address(last_port)}")

    class TokenHandler(server.MarkingHandler):
        asks_name = True

        def prepare(self) -> None:
            if not secrets.compare_digest(
                self.get_query_argument("token", "").encode(), token.encode()
            ):
                raise web.HTTPError(403, "The token is missing or wrong.")

        def marker(self, request: Json) -> str:
            return shorten(str(request.get("marker") or getpass.getuser()).strip(), 60)

    with held:
        sessions = server.Sessions(course)
        sessions.of(lab)
        sockets = _listen(port, last_port)
        port = sockets[0].getsockname()[1]
        write_cache(path, [port, token], mode=0o600)
        announce(f"Mark {lab} at {address(port)}")
        announce("Whoever has this address can change marks. Press Ctrl-C to stop.")
        asyncio.run(server.serve(sessions, TokenHandler, sockets))


def _listen(port: int | None, last_port: int) -> list[socket.socket]:
    try:
        return netutil.bind_sockets(last_port if port is None else port, "127.0.0.1")
    except OSError as error:
        if port is None:
            return netutil.bind_sockets(0, "127.0.0.1")
        raise SkewgradeError(
            f"Port {port} cannot be used: {error.strerror}. Name another."
        ) from error
