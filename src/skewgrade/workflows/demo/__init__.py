"""A simulated class, and a course folder for it."""
