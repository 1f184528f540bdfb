"""A simulated class, and a week of the course run on it."""
