"""Running jobs on a Dask cluster.

A job carries its own code and files, so workers share no disk. It carries no reference: verdicts
are reached by the grader, which alone writes the gradebook.
"""

import atexit
import os
import threading
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.errors import MachineFault, SkewgradeError
from skewgrade.core.model import Limits
from skewgrade.core.software import own_code
from skewgrade.sandbox import versions
from skewgrade.sandbox.job import Job, Outcome
from skewgrade.sandbox.launcher import NoConfinement
from skewgrade.sandbox.pool import Pool
from skewgrade.sandbox.weka import installation

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60
# A mark must not depend on the machine that happened to compute it.
_MUST_AGREE = ("numpy", "pandas", "scikit_learn", "scipy", "statsmodels", *installation.PACKAGES)


class Cluster:
    def __init__(self, address: str, course: Course) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host
        except ImportError:
            raise SkewgradeError(
                "--scheduler needs Dask. Install skewgrade with its `cluster` extra."
            ) from None
        self._address, self._private = address, course.private_paths()
        self._software = _software()
        try:
            get_address_host(address)  # A client with a misspelt scheme takes long to give up.
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise SkewgradeError(f"No Dask scheduler answers at {address}: {error}") from error
        self._wait_for_a_worker()
        self.size = sum(self._client.nthreads().values())

    def close(self) -> None:
        self._client.close()

    def run(self, job: Job, libraries: Sequence[str], confined: bool) -> Outcome:
        """Run a job on some worker. If that dies, the scheduler gives the job to another."""
        # One opaque value, so that Dask does not search a job's insides for tasks of its own.
        task = partial(_on_a_worker, job, libraries, confined, self._private, self._software)
        try:
            future = self._client.submit(task, key=f"notebook-{uuid.uuid4().hex}")
            while True:
                try:
                    outcome: Outcome = future.result(timeout=_SECONDS_WITHOUT_WORKERS)
                    return outcome
                except TimeoutError:
                    self._wait_for_a_worker()
        except SkewgradeError:
            raise
        except Exception as error:  # Never the student's fault, so never the student's mark.
            raise MachineFault(
                f"The cluster at {self._address} failed: {error!r}. "
                "No mark is lost: run the command again."
            ) from error

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            raise MachineFault(
                f"The scheduler at {self._address} has no worker. Start one with `dask worker`."
            ) from None


def _on_a_worker(
    job: Job, libraries: Sequence[str], confined: bool, private: list[Path], software: set[str]
) -> Outcome:
    worker = f"The worker on {os.uname().nodename}"
    if differences := software ^ _software():
        raise MachineFault(
            f"{worker} has other software than this machine: {', '.join(sorted(differences))}. "
            "Install the same versions on both."
        )
    try:
        return _pool(job.limits, tuple(private)).run(job, libraries, confined)
    except NoConfinement as fault:
        raise MachineFault(
            f"{worker} cannot confine students' code ({fault}), so it ran none. To run it "
            "with all of the worker's rights instead, add --unconfined."
        ) from None


_pools: dict[object, Pool] = {}
_pools_lock = threading.Lock()


def _pool(limits: Limits, private: tuple[Path, ...]) -> Pool:
    with _pools_lock:
        if (limits, private) not in _pools:
            _pools[limits, private] = pool = Pool(limits, private)
            atexit.register(pool.close)
        return _pools[limits, private]


def _software() -> set[str]:
    found = {name for name in versions.packages() if name.partition("-")[0].lower() in _MUST_AGREE}
    return {*found, f"skewgrade-{own_code()[:8]}"}
