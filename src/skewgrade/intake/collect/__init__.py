"""Filling `submitted/` with each student's newest work, and keeping what that replaces."""
