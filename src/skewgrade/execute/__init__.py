"""Running a notebook's code, confined.

    plan -> store -> pool or cluster -> supervisor -> forkserver -> child

`forkserver` and `child` run outside the grader's process and never hold a reference value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skewgrade.course import Course


def probe_confinement(course: Course) -> str:
    """Why students' code cannot be confined on this machine. Empty when it can."""
    from skewgrade.execute.pool import Pool

    with Pool(course.limits, course.private_folders()) as pool:
        return pool.confinement_fault()
