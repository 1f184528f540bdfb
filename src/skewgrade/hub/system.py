"""Running the system's own programs."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from skewgrade.core.errors import SkewgradeError


def require_root(command: str) -> None:
    if sys.platform != "linux":
        raise SkewgradeError("A hub needs a Linux server. Students can use their laptops instead.")
    if os.geteuid() != 0:
        raise SkewgradeError(f"`skewgrade hub {command}` needs root. Run it with sudo.")


def run(*command: str | Path, **options: Any) -> str:
    """What the program printed."""
    options.setdefault("env", os.environ | {"PATH": f"{os.getenv('PATH', '')}:/usr/sbin:/sbin"})
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    except OSError as error:
        raise SkewgradeError(f"{command[0]} could not be run: {error.strerror}.") from error
    if done.returncode:
        said = (done.stderr or done.stdout).strip()[-1500:]
        raise SkewgradeError(f"{name} failed: {said}\nMend that, then run this command again.")
    return str(done.stdout)


def tool(name: str) -> Path:
    """One of the programs that the `hub` extra installs beside skewgrade."""
    path = Path(sysconfig.get_path("scripts"), name)
    if not path.exists():
        raise SkewgradeError(f"The hub needs {name}. Install skewgrade with its `hub` extra.")
    return path


def make_folder(path: Path, mode: int, uid: int = 0, gid: int = 0) -> None:
    path.mkdir(mode=0o700, exist_ok=True)
    os.chown(path, uid, gid, follow_symlinks=False)
    path.chmod(mode)


def give(folder: Path, uid: int, gid: int) -> None:
    """Change the owner of all that is in a folder, and of nothing outside it."""
    for _, _, files, descriptor in os.fwalk(folder):
        os.fchown(descriptor, uid, gid)
        for name in files:
            # A file with another hard link is also somewhere else.
            if os.lstat(name, dir_fd=descriptor).st_nlink == 1:
                os.chown(name, uid, gid, dir_fd=descriptor, follow_symlinks=False)
