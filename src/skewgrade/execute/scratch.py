"""The one folder that a notebook's process may write to."""

import errno
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

WORK = "work"
"""The process's current folder. The scratch folder around it is its home."""
# The lab's files come first, so they win over a student's file or folder that is in their way.
_BAD_NAME = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)


@contextmanager
def prepared(root: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=root))
    try:
        (folder / WORK).mkdir()
        for name, content in files.items():
            path = folder / WORK / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            except OSError as error:
                if error.errno not in _BAD_NAME:
                    raise
        yield folder
    finally:
        remove(folder)


def remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):  # Folders without rights, or too deep for Python.
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", folder], capture_output=True, check=False)
