"""Filling `submitted/`: from nbgrader's exchange, or from a Canvas or Moodle download."""
