"""Running jobs on this machine, one for each core."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import psutil

from skewgrade.core import cores
from skewgrade.core.course import Course
from skewgrade.core.model import MB, Limits, Settings
from skewgrade.sandbox import supervisor
from skewgrade.sandbox.job import Job, Outcome
from skewgrade.sandbox.launcher import Launcher, NoConfinement


class Pool(AbstractContextManager["Pool"]):
    """Runs jobs for any number of threads. It starts nothing until it is given one."""

    def __init__(
        self, limits: Limits, private: Iterable[Path], launcher: Launcher | None = None
    ) -> None:
        """It takes over a `launcher` that has had a head start."""
        self._limits, self._private = limits, list(private)
        self.size = _size(limits)
        self._slots = threading.Semaphore(self.size)
        self._lock = threading.Lock()
        self._launcher = launcher
        self._is_started = self._closed = False

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process. A job that is running raises."""
        with self._lock:
            if self._launcher:
                self._launcher.close()
            self._closed = True

    def sibling(self) -> Pool:
        """A pool on the same cores, whose processes have none of this one's libraries."""
        other = Pool(self._limits, self._private)
        other._slots = self._slots
        return other

    def run(self, job: Job, libraries: Sequence[str], confined: bool) -> Outcome:
        with self._slots:
            launcher = self._started()
            launcher.preload(libraries)
            return supervisor.run(launcher, job, confined)

    def preload(self, libraries: Sequence[str]) -> None:
        """Load now what the first job would otherwise wait for."""
        self._started().preload(libraries)

    def confinement_fault(self) -> str:
        """Why a process cannot be confined here, found by trying. Empty when it can."""
        try:
            supervisor.run(self._started(), Job((), {}, Settings(), self._limits), confined=True)
        except NoConfinement as fault:
            return str(fault)
        return ""

    def _started(self) -> Launcher:
        with self._lock:
            if self._closed:
                raise RuntimeError("the pool is closed")
            self._launcher = self._launcher or Launcher()
            if not self._is_started:
                self._launcher.hide(self._private)
                self._is_started = True
            return self._launcher


def _size(limits: Limits) -> int:
    """The cores that this process is allowed, if each can have half of the memory limit."""
    memory = psutil.virtual_memory().available
    # A container sees the whole machine, but its control group says what it may use.
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(cores.allowed(), int(2 * memory // (limits.memory_mb * MB))))


def probe_confinement(course: Course) -> str:
    """Why students' code cannot be confined on this machine. Empty when it can."""
    with Pool(course.limits, course.private_paths()) as pool:
        return pool.confinement_fault()
