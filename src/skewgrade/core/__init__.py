"""Plain values, errors, the course and its settings, files, times and tables."""
