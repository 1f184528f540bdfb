"""The grader's end of the fork server."""

import json
import os
import site
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from skewgrade.core import cores
from skewgrade.core.errors import MachineFault
from skewgrade.core.model import Json
from skewgrade.sandbox import scratch
from skewgrade.sandbox.job import Job
from skewgrade.sandbox.weka import class_cache, installation


class NoConfinement(MachineFault):
    pass


class Launcher:
    """Starts processes for any number of threads. To confine one, it must know what to `hide`."""

    def __init__(self, modules: Sequence[str] = ()) -> None:
        """It starts to load `modules`, and does not wait for them."""
        if not hasattr(os, "fork"):
            raise MachineFault(
                "Building and grading need Linux or macOS. On Windows, install skewgrade in WSL 2."
            )
        self._root = scratch.new_root()
        self._lock = threading.Lock()
        self._loaded: set[str] = set()
        self._preloading = threading.Lock()
        self._cache = _cache_folder(self._root)
        self._environment = _clean_environment(self._root, self._cache)
        self._tuning: dict[str, str] = {}
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        self._was_asked = False
        arguments = json.dumps([str(self._root), modules])
        with theirs, (self._root / "log").open("wb") as log:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", "skewgrade.sandbox.worker.forkserver", arguments],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                cwd=self._root,
                env=self._environment,
                start_new_session=True,  # So that it outlives a killed grader, and cleans up.
            )

    def close(self) -> None:
        if self._replies.closed:
            return
        if not self._was_asked:  # It has no process to end, and may still be loading.
            self._server.kill()
        self._socket.shutdown(socket.SHUT_RDWR)
        self._server.wait()
        self._replies.close()
        self._socket.close()
        scratch.remove(self._root)

    def hide(self, private: Iterable[Path]) -> None:
        hidden = [str(path) for path in (*private, Path.home(), self._root)]
        self._ask("hide", private=hidden, shared=[str(self._cache)])

    def preload(self, modules: Sequence[str]) -> None:
        with self._preloading:
            if not self._tuning:
                self._tuning = class_cache.variables(modules, self._cache, self._environment)
            if not self._loaded.issuperset(modules):
                self._ask("preload", modules=modules)
                self._loaded.update(modules)

    @contextmanager
    def process(self, job: Job, confined: bool) -> Iterator[tuple[int, socket.socket, int, Path]]:
        """A ready process: its id, its channel, its console's pipe and its scratch folder."""
        channel, theirs = socket.socketpair()
        console, their_console = os.pipe()
        settings = {f"SKEWLAB_{k.upper()}": str(v) for k, v in asdict(job.settings).items()}
        tuning = class_cache.for_a_long_job(self._tuning) if job.is_long else self._tuning
        with (
            channel,
            os.fdopen(console, "rb", 0) as log,
            scratch.prepared(self._root, job.files, job.data_folders) as folder,
        ):
            with theirs, os.fdopen(their_console, "wb", 0):
                reply = self._ask(
                    "start",
                    [theirs.fileno(), their_console],
                    confined=confined,
                    folder=str(folder),
                    limits=asdict(job.limits),
                    env={**tuning, **settings},
                    seed=job.seed,
                    is_trusted=job.known and job.known.added is not None,
                    threads=cores.allowed() if job.is_long else 1,
                    data_folders=list(job.data_folders),
                )
            if "fault" in reply:
                raise NoConfinement(reply["fault"])
            try:
                if not channel.recv(3, socket.MSG_WAITALL):
                    cause = log.read().decode(errors="replace").strip()
                    raise (NoConfinement if confined else MachineFault)(
                        f"a notebook's process could not start: {cause}"
                    )
                yield reply["pid"], channel, console, folder
            finally:
                self._ask("end", pid=reply["pid"])

    def _ask(self, verb: str, descriptors: Sequence[int] = (), **details: Json) -> Json:
        message = json.dumps([verb, details]).encode()
        with self._lock:
            self._was_asked = True
            try:
                socket.send_fds(self._socket, [b"%8d" % len(message)], descriptors)
                self._socket.sendall(message)
                return json.loads(self._replies.readline())
            except (OSError, ValueError) as error:
                log = self._root / "log"
                last = log.read_text().strip().rpartition("\n")[2] if log.exists() else ""
                raise MachineFault(
                    f"The process that starts notebooks has ended. {last} "
                    "No mark is lost: run the command again."
                ) from error


def _clean_environment(home: Path, cache: Path) -> dict[str, str]:
    """A notebook's variables. None is the instructor's, which may hold tokens."""
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(home),
        **installation.variables(),
        "LANG": "C.UTF-8",
        "USER": "student",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(cache / "matplotlib"),
        # Each core has a notebook of its own.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "VECLIB_MAXIMUM_THREADS": "1",
        "JOBLIB_MULTIPROCESSING": "0",
        "MALLOC_ARENA_MAX": "2",
        # Or macOS aborts a fork that first uses a system class, if its parent ever had threads.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
        # What this Python needs in order to start, or to compute rightly on this processor.
        **{name: os.environ[name] for name in _KEPT if name in os.environ},
    }


_KEPT = ("LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _cache_folder(temporary: Path) -> Path:
    """The folder for what speeds up every course on this machine, such as matplotlib's fonts.

    Students' code can read it, so nothing of a course goes there. An account that has no home to
    write to gets one inside `temporary`.
    """
    with suppress(OSError):
        folder = user_cache_path("skewgrade", ensure_exists=True)
        if os.access(folder, os.W_OK):
            return folder
    (temporary / "cache").mkdir()
    return temporary / "cache"
