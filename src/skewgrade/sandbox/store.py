"""Outcomes kept on disk, so that identical work runs once and a changed test reruns nothing."""

import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from skewgrade.core.files import digest, read_cache, write_cache
from skewgrade.core.model import CellRun, Json
from skewgrade.sandbox import versions
from skewgrade.sandbox.job import Job, Outcome


class RunStore:
    """The stored outcomes of one lab, whose lock the caller holds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / versions.installed()
        for old in folder.glob("*"):
            if old != self._folder:
                shutil.rmtree(old, ignore_errors=True)
        self._guard = threading.Lock()
        self._fresh: set[str] = set()
        """The jobs that were run, not found, since the store was opened."""
        self._running: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def get(self, job: Job, confined: bool, run: Callable[[], Outcome], reuse: bool) -> Outcome:
        """A job's outcome, stored or new. Without `reuse`, none from an earlier command counts."""
        key = digest(confined, {**vars(job), "steps": [vars(step) for step in job.steps]})
        path = self._folder / f"{key}.json"
        with self._guard:
            lock = self._running.setdefault(key, threading.Lock())
        with lock:
            if (reuse or key in self._fresh) and (stored := read_cache(path, key)) is not None:
                return tuple(map(_cell_run, stored))
            outcome = run()
            write_cache(path, [vars(cell) for cell in outcome], key)
            self._fresh.add(key)
            return outcome


def _cell_run(stored: dict[str, Json]) -> CellRun:
    stored["places"] = list(map(tuple, stored["places"]))
    fields: dict[str, Json] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
    return CellRun(**fields)
