"""The process that runs one notebook. It is sent one step at a time, and answers each in JSON."""

import builtins
import errno
import getpass
import json
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from skewgrade.execute import asserts
from skewgrade.execute.job import Kind, Step
from skewgrade.execute.replay import Replay
from skewgrade.execute.shell import (
    Shell,
    Stream,
    describe,
    outputs,
    places,
    refuse_input,
    show_error,
)
from skewgrade.judge.values import plain
from skewgrade.model import Json

_ABSENT = object()


def serve(shell: Shell, channel: socket.socket, scratch: Path, nesting: int) -> None:
    _prepare(scratch)
    session = Session(shell, nesting)
    pid, getpid, send = os.getpid(), os.getpid, channel.sendall
    encode, decode = json.JSONEncoder().encode, json.JSONDecoder().decode
    send(b"{}\n")
    for line in channel.makefile("r", encoding="ascii"):
        request = decode(line)
        shell.begin(request["position"], request["step"]["code"])
        outputs.reset(request["room"])
        reply = session.run(Step(**request["step"]), request["guarded"])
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
        self._replay = Replay()
        self._tools = asserts.Tools()
        self._reference_modules: set[str] = set()

    def run(self, step: Step, guarded: bool) -> Json:
        before = dict(self._names)
        if step.protected is not None:
            reply = self._cell(step)
            return {**reply, "rebound": self._rebound(before, step.protected, guarded)}
        self._tools.restore()
        if step.kind == Kind.LIBRARIES:
            return {"values": self._libraries()}
        is_given = step.kind in (Kind.CELL, Kind.REHEARSE)
        reply = self._given(step) if is_given else self._test(step)
        self._tools.keep(before, self._names)
        return reply

    def _given(self, step: Step) -> Json:
        with self._replay.given_cell(step.rehearsed, keep=step.kind == Kind.REHEARSE) as kept:
            return {**self._cell(step), "values": [kept] if kept else []}

    def _cell(self, step: Step) -> Json:
        result = self._shell.run_cell(step.code, store_history=False)
        error = result.error_before_exec or result.error_in_exec
        return {} if error is None else _failure(error)

    def _test(self, step: Step) -> Json:
        reply: dict[str, Json] = {}
        code, filename = self._to_python(step.code), self._shell.cell_file
        self._shell.shown_error = None
        if step.kind == Kind.ASSERT:
            real = self._tools.replaced(self._names)
            real = {name: tool for name, tool in real.items() if name not in step.asked}
            self._stderr.writers.clear()
            with _noting(reply):
                last = asserts.run(code, filename, self._names, real)
                if self._shell.shown_error is not None:  # A cell magic caught it.
                    return _failure(self._shell.shown_error)
                reply["values"] = [asserts.ending(last, filename in self._stderr.writers)]
        elif step.kind == Kind.RECORD:
            from skewgrade.judge.check import recording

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

    def _rebound(self, before: dict[str, Any], protected: Any, restore: bool) -> list[str]:
        names = [name for name in protected if name in before]
        names += (self._names.keys() - before.keys()) & vars(builtins).keys()
        changed = [n for n in names if self._names.get(n, _ABSENT) is not before.get(n, _ABSENT)]
        if restore:
            for name in changed:
                self._names.pop(name, None)
            self._names.update({name: before[name] for name in changed if name in before})
        return sorted(changed)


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
    if isinstance(error, SystemExit):
        reply["met"] = "exit"
    elif isinstance(error, MemoryError) or "OutOfMemoryError" in type(error).__name__:
        reply["met"] = "memory"
    elif isinstance(error, OSError) and error.errno == errno.EFBIG:
        reply["met"] = "file"
    return reply


def _prepare(scratch: Path) -> None:
    sys.path.insert(0, "")
    builtins.input = getpass.getpass = refuse_input
    if random := sys.modules.get("numpy.random"):  # Else every fork draws the same numbers.
        random.seed()
    # A stopped JVM cannot start again, and this one ends with the process anyway.
    if jvm := sys.modules.get("weka.core.jvm"):
        jvm.stop = sys.modules["jpype"].shutdownJVM = lambda: None  # type: ignore[attr-defined]
        if java := sys.modules.get("skewlab.java"):  # Whoever starts it, it gets the lab's flags.
            jvm.start = lambda *args, **kwargs: java.start_weka()  # type: ignore[attr-defined]
    # The kernel refuses these everywhere, but `shutil.copy` must work in the scratch folder.
    os.chmod, os.utime = (_lenient(call, scratch) for call in (os.chmod, os.utime))


def _lenient(call: Callable[..., None], scratch: Path) -> Any:
    def within_scratch(path: Any, *args: Any, **kwargs: Any) -> None:
        inside = not isinstance(path, int) and Path(os.fsdecode(path)).resolve().is_relative_to(
            scratch
        )
        if inside and not os.path.lexists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        with suppress(*([PermissionError] if inside else [])):
            call(path, *args, **kwargs)

    return within_scratch
