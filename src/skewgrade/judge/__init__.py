"""Judging an answer against what a hidden `check` expects, outside the student's process."""
