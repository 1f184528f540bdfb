"""A Python with the lab's libraries loaded, from which each notebook's process is forked.

A fork inherits memory, so this process is never sent a submission, a test or a result: only paths,
limits and module names. When the grader ends, however it ends, this kills what is still running.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from IPython.display import display

from skewgrade.core.model import Json, Limits
from skewgrade.sandbox import scratch
from skewgrade.sandbox.shortcuts import calls
from skewgrade.sandbox.worker import confine, session
from skewgrade.sandbox.worker.shell import Shell


class ForkServer:
    def __init__(self) -> None:
        calls.cover_figures()
        self._shell = Shell.create()
        self._groups: set[int] = set()
        self._confinement: confine.Confinement | None = None
        self._fault = "it was not told what to hide"
        self._first_uses = dict(_FIRST_USES)

    def hide(self, private: list[str], shared: list[str]) -> None:
        try:
            self._confinement = confine.Confinement(map(Path, private), map(Path, shared))
        except Exception as error:  # Landlock and libseccomp each have their own errors.
            self._fault = str(error)

    def preload(self, modules: list[str]) -> None:
        gc.disable()  # Little that a library defines is garbage.
        with warnings.catch_warnings(action="ignore"):
            for name in modules:
                with suppress(Exception):  # The notebook meets the same error, in its own cell.
                    importlib.import_module(name)
            for name in self._first_uses.keys() & modules:
                with suppress(Exception):
                    exec(self._first_uses.pop(name), {"display": display})
        gc.freeze()  # Or a child's first collection would copy every page.
        gc.enable()

    def start(self, descriptors: list[int], confined: bool, **details: Json) -> Json:
        if confined and self._confinement is None:
            return {"fault": self._fault}
        if (pid := os.fork()) == 0:
            self._become_child(descriptors, confined, **details)
        with suppress(OSError):  # The child does the same. Whichever is first wins.
            os.setpgid(pid, pid)
        self._groups.add(pid)
        return {"pid": pid}

    def end(self, pid: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
        self._groups.discard(pid)

    def end_all(self) -> None:
        for pid in list(self._groups):
            self.end(pid)

    def _become_child(
        self,
        descriptors: list[int],
        confined: bool,
        folder: str,
        limits: Json,
        env: Json,
        seed: str,
        is_trusted: bool | None,
        threads: int,
        data_folders: list[str],
    ) -> NoReturn:
        try:
            channel, console = descriptors
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # In place of the grader's socket.
            os.dup2(console, 1)
            os.dup2(console, 2)
            os.setpgid(0, 0)
            confine.die_with_parent()
            os.chdir(Path(folder, scratch.WORK))
            tempfile.tempdir = None
            os.environ.update(env, HOME=folder, TMPDIR=folder)
            confine.limit(Limits(**limits))
            if confined and self._confinement:
                self._confinement.enter(Path(folder), data_folders)
            connection = socket.socket(fileno=channel)
            session.serve(
                self._shell, connection, Path(folder), limits["nesting"], seed, is_trusted, threads
            )
        except BaseException as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(0)


# Fills each library's caches once for the whole class. None of it may change a setting.
_FIRST_USES = {
    "pandas": "import pandas; display(pandas.DataFrame({'a': [1], 'b': ['c']}, index=['d']))",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
plt.plot([0, 1], label="0123456789.")
plt.title("Title", weight="bold")
plt.legend()
plt.show()
""",
}


def main() -> None:
    root, modules = json.loads(sys.argv[1])
    sys.argv[:] = [""]
    grader = socket.socket(fileno=0)
    confine.adopt_orphans()
    server = ForkServer()
    try:
        server.preload(modules)
        while True:
            header, descriptors, _, _ = socket.recv_fds(grader, 8, 2, socket.MSG_WAITALL)
            if not header:
                break
            verb, details = json.loads(grader.recv(int(header), socket.MSG_WAITALL))
            if descriptors:
                details["descriptors"] = descriptors
            reply = getattr(server, verb)(**details)
            for descriptor in descriptors:
                os.close(descriptor)
            grader.sendall(json.dumps(reply).encode() + b"\n")
    finally:
        server.end_all()
        scratch.remove(Path(root))
        os._exit(0)


if __name__ == "__main__":
    main()
