"""The two small files that `nbgrader submit` adds, by which feedback finds its way back."""

import os
import re
import stat
from pathlib import Path

from skewgrade.core.files import write_atomically
from skewgrade.core.untrusted_folder import SECRET, TIMESTAMP

# A student can put anything under these names, and formgrader serves whatever is in autograded/.
_PLAIN = re.compile(rb"[\w\s:.,/+-]{1,256}")


def read(path: Path) -> str | None:
    """The file's exact text, if it is a short plain file and no link."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        with path.open("rb") as file:
            content = file.read(257)
    except OSError:
        return None
    return content.decode() if _PLAIN.fullmatch(content) else None


def copy(source: Path, target: Path, dated: bool = True) -> None:
    """Make the target's receipt that of the source. `dated` is False if its time is unusable."""
    for name, wanted in ((TIMESTAMP, dated), (SECRET, True)):
        text = read(source / name) if wanted else None
        if text is None:
            (target / name).unlink(missing_ok=True)
        elif text != read(target / name):
            # Whoever knows the secret can fetch the feedback.
            write_atomically(target / name, text.encode(), mode=0o640)
