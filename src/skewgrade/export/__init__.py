"""Marks as CSV files: our own table, and the ones that Canvas and Moodle import."""
