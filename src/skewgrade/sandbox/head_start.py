"""Starting the fork server before the grader has loaded, so that the two load side by side.

Nothing here may import nbgrader, whose loading is the wait that this fills.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from skewgrade.core.errors import MachineFault
from skewgrade.core.files import read_cache, write_cache
from skewgrade.core.model import STATE
from skewgrade.sandbox.launcher import Launcher


def remember(keys: Path, lab: str, modules: Sequence[str]) -> None:
    """`keys` is the folder of the lab's answer key."""
    write_cache(_file(keys, lab), modules)


@contextmanager
def launcher_for(lab: str | None) -> Iterator[Launcher | None]:
    """One that loads what this folder's lab imported last time. The command may not need it."""
    modules = read_cache(_file(Path(STATE, "keys"), lab)) if lab else None
    with ExitStack() as stack:
        launcher = None
        with suppress(MachineFault):  # A command that does need one meets the fault again.
            launcher = stack.enter_context(closing(Launcher(modules or ())))
        yield launcher


def _file(keys: Path, lab: str) -> Path:
    return keys / f"{lab}.imports"
