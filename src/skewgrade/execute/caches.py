"""What speeds up every course on this machine: matplotlib's fonts and an archive of Weka's classes.

Students' code can read this folder, so nothing of a course goes into it.
"""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(temporary: Path) -> Path:
    """The user's own, or one inside `temporary` for an account that has no home to write to."""
    with suppress(OSError):
        folder = user_cache_path("skewgrade", ensure_exists=True)
        if os.access(folder, os.W_OK):
            return folder
    (temporary / "cache").mkdir()
    return temporary / "cache"
