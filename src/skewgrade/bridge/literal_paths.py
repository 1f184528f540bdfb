"""nbgrader globs whole paths, so it finds nothing in a course folder such as `ML [2027]`."""

import glob
import os
import sys
from pathlib import Path
from types import SimpleNamespace


def install() -> None:
    """Give the loaded parts of nbgrader a `glob` for which a folder that exists is no pattern."""
    for name, module in list(sys.modules.items()):
        if name.startswith("nbgrader.") and vars(module).get("glob") is glob:
            vars(module)["glob"] = SimpleNamespace(**{**vars(glob), "glob": _glob})


def _glob(pattern: str, *, recursive: bool = False) -> list[str]:
    ends = [at for at, letter in enumerate(f"{pattern}{os.sep}") if letter == os.sep]
    real = next((end for end in reversed(ends) if end and Path(pattern[:end]).is_dir()), 0)
    return glob.glob(glob.escape(pattern[:real]) + pattern[real:], recursive=recursive)  # noqa: PTH207
