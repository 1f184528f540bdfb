"""The gradebook: nbgrader's own tables, and a few of ours in the same SQLite file."""

from skewgrade.gradebook.book import Book, open_book

__all__ = ["Book", "open_book"]
