"""Students and their marks: nbgrader's own tables, and a few of ours in the same SQLite file.

`book` is the way in. nbgrader's tables are reached through its own definitions of them, but for
the few statements that run for each mark of a whole class, which are plain SQL in `bulk`.
Whatever a person gives goes through `history.Changes`, which keeps it and can undo it.
"""

from skewgrade.gradebook.book import Book, open_book, read_book

__all__ = ["Book", "open_book", "read_book"]
