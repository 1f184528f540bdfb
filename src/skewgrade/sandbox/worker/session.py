"""The process that runs one notebook. It is sent one step at a time, and answers each in JSON."""

import asyncio
import builtins
import errno
import getpass
import json
import os
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from skewgrade.checks.values import plain
from skewgrade.core.model import Json
from skewgrade.sandbox.job import Kind, Step
from skewgrade.sandbox.shortcuts.calls import cover_scikit_learn
from skewgrade.sandbox.shortcuts.recall import recall
from skewgrade.sandbox.weka import jvm
from skewgrade.sandbox.weka.shortcut import cover_weka
from skewgrade.sandbox.worker import allowances, asserts, objects, randomness
from skewgrade.sandbox.worker.shell import (
    Shell,
    Stream,
    describe,
    outputs,
    places,
    refuse_input,
    show_error,
)

_ABSENT = object()


def serve(
    shell: Shell,
    channel: socket.socket,
    scratch: Path,
    nesting: int,
    seed: str,
    is_trusted: bool | None,
    threads: int,
) -> None:
    """`is_trusted` is None for a job that takes no shortcuts."""
    _prepare(scratch)
    draws, lines = randomness.fix(seed), channel.makefile("rb")

    def ask(question: bytes) -> bytes:
        channel.sendall(question + b"\n")
        return lines.readline()

    if is_trusted is not None:
        cover_weka(threads)
        cover_scikit_learn()
        recall.connect(ask, lambda: (outputs.count, draws()), is_trusted)
    session = Session(shell, nesting)
    # As in a kernel, every cell runs inside an event loop.
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    pid, getpid, send, complete = os.getpid(), os.getpid, channel.sendall, loop.run_until_complete
    encode, decode = json.JSONEncoder().encode, json.JSONDecoder().decode
    send(b"{}\n")
    for line in lines:
        if not line.startswith(b"{"):  # The rest of an answer that a signal interrupted.
            continue
        request = decode(line.decode())
        shell.begin(request["position"], request["step"]["code"])
        outputs.reset(request["room"])
        reply = complete(session.run(request["position"], Step(**request["step"])))
        if getpid() != pid:  # The cell forked, and this is the copy.
            return
        send(
            encode({**reply, "outputs": outputs.take(), "token": request["token"]}).encode() + b"\n"
        )


class Session:
    def __init__(self, shell: Shell, nesting: int) -> None:
        self._shell, self._nesting = shell, nesting
        self._names: dict[str, Any] = shell.user_ns
        # Tests bypass the shell, which a student's cell can tell to skip or rewrite code.
        self._to_python = TransformerManager().transform_cell
        sys.stdout, sys.stderr = Stream("stdout", 1), Stream("stderr", 2)
        self._stderr = sys.stderr
        self._tools = asserts.Tools()
        self._reference_modules: set[str] = set()
        self._to_undo: list[tuple[int, str, Any, Any]] = []
        """When to give a name back, the name, the lab's value and the student's."""

    async def run(self, position: int, step: Step) -> Json:
        for due, name, labs, students in reversed(self._to_undo):
            if due <= position and self._names.get(name, _ABSENT) is students:
                self._bind(name, labs)
        self._to_undo = [each for each in self._to_undo if each[0] > position]
        before = dict(self._names)
        recall.is_given = step.kind == Kind.CELL and step.protected is None
        if step.protected is not None:
            return await self._students(position, step, before)
        self._tools.restore()
        if step.kind == Kind.LIBRARIES:
            return {"values": self._libraries()}
        reply = await (self._cell(step) if step.kind == Kind.CELL else self._test(step))
        self._tools.keep(before, self._names)
        return reply

    async def _students(self, position: int, step: Step, before: dict[str, Any]) -> Json:
        self._tools.lend()
        labs = [name for name in step.protected or () if name in before]
        watched = {name: before[name] for name in step.watched if name in before}
        prints = {name: objects.fingerprint(value) for name, value in watched.items()}
        self._names.update({name: objects.copy(before[name]) for name in step.lent if name in labs})
        reply = await self._cell(step)
        shadows = (self._names.keys() - before.keys() - {*step.asked}) & vars(builtins).keys()
        rebound = self._rebound([*labs, *shadows], before)
        for name in rebound if step.undo_at is not None else ():
            due = position if name in step.undone_at_once else step.undo_at or 0
            now = self._names.get(name, _ABSENT)
            self._to_undo.append((due, name, before.get(name, _ABSENT), now))
        altered = [n for n, value in watched.items() if objects.fingerprint(value) != prints[n]]
        return {**reply, "rebound": rebound, "altered": altered}

    async def _cell(self, step: Step) -> Json:
        result = await self._shell.run_as_kernel(step.code)
        error = result.error_before_exec or result.error_in_exec
        return {} if error is None else _failure(error)

    async def _test(self, step: Step) -> Json:
        reply: dict[str, Json] = {}
        code, filename = self._to_python(step.code), self._shell.cell_file
        self._shell.note_input(step.code, code)
        self._shell.shown_error = None
        if step.kind in (Kind.ASSERT, Kind.LEARN):
            guard = asserts.Guard(step, self._tools.replaced(self._names), self._names)
            self._stderr.writers.clear()
            with _noting(reply):
                last = await asserts.run(code, filename, self._names, guard)
                if self._shell.shown_error is not None:  # A cell magic caught it.
                    return _failure(self._shell.shown_error)
                reply["values"] = [asserts.ending(last, filename in self._stderr.writers)]
                reply["values"] += [sorted(guard.exempt)] * (step.kind == Kind.LEARN)
        elif step.kind == Kind.RECORD:
            from skewgrade.checks.check import recording

            loaded = set(sys.modules)
            with _noting(reply), recording() as reply["values"]:
                exec(compile(code, filename, "exec"), self._names)
            self._reference_modules.update(sys.modules.keys() - loaded)
        else:
            with _noting(reply):
                exec(compile(code, filename, "exec", optimize=0), self._names)
            with _noting(reply, hidden=True), outputs.unseen():
                answers = (eval(probe, self._names) for probe in step.probes)
                reply["values"] = [plain(answer, self._nesting) for answer in answers]
        self._shell.events.trigger("post_execute")  # Shows any figure that the test drew.
        return reply

    def _libraries(self) -> list[str]:
        """The installed modules that the notebook imported, other than for its references."""
        here = str(Path.cwd())
        return [
            name
            for name, module in list(sys.modules.items())
            if name not in self._reference_modules
            and not name.startswith(("skewgrade", "__"))
            and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            and not file.startswith(here)
        ]

    def _rebound(self, names: Iterable[str], before: dict[str, Any]) -> list[str]:
        return sorted(n for n in names if self._names.get(n, _ABSENT) is not before.get(n, _ABSENT))

    def _bind(self, name: str, value: object) -> None:
        self._names[name] = value
        if value is _ABSENT:
            del self._names[name]


@contextmanager
def _noting(reply: dict[str, Json], hidden: bool = False) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not hidden:
            show_error(error)
        if "error" not in reply:
            reply.update(_failure(error))
            if hidden:  # The message may quote the hidden call.
                reply["error"] = type(error).__name__


def _failure(error: BaseException) -> dict[str, Json]:
    reply = {"error": describe(error), "places": places(error)}
    if isinstance(error, NameError | KeyError):
        name = error.name if isinstance(error, NameError) else next(iter(error.args), "")
        reply["missing"] = name[:60] if type(name) is str else ""
    if isinstance(error, SystemExit):
        reply["met"] = "exit"
    elif isinstance(error, MemoryError) or jvm.is_out_of_memory(error):
        reply["met"] = "memory"
    elif isinstance(error, OSError) and error.errno == errno.EFBIG:
        reply["met"] = "file"
    return reply


def _prepare(scratch: Path) -> None:
    sys.path.insert(0, "")
    builtins.input = getpass.getpass = refuse_input
    allowances.grant(scratch)
    jvm.keep_running()
