"""One account owns a hub's course, so that commands and buttons can write each other's files."""

import os
import pwd
import sys
from pathlib import Path


def switch(program: str) -> None:
    """If root runs `program` in a hub's course, start it afresh as the course's owner."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return
    from skewgrade.hub.layout import Hub

    hub = Hub.of(Path.cwd())
    if hub is None:
        return
    account = pwd.getpwnam(hub.grader)
    print(f"Running as {hub.grader}, who owns this course.", file=sys.stderr, flush=True)
    shown = {name: os.environ[name] for name in ("TERM", "COLUMNS", "TZ") if name in os.environ}
    os.initgroups(hub.grader, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    # Released feedback keeps its mode, and its student must be able to read it.
    os.umask(0o022)
    command = str(hub.staff_environment / "bin" / program)
    os.execve(command, [command, *sys.argv[1:]], hub.grader_variables() | shown)
