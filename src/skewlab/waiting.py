"""Letting a given cell wait, without an error, for the exercise whose answer it shows."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(exercises: str) -> Iterator[None]:
    """If the block meets an answer that is not there yet, say so in one line and carry on."""
    try:
        yield
    except (NameError, NotImplementedError) as error:
        # The name is quoted because the fault may be a slip inside a student's own function.
        is_name = isinstance(error, NameError)
        cause = f"Python says that {error}" if is_name else "This needs your function"
        print(f"Waiting for {exercises}. {cause}. Run this cell again afterwards.")
