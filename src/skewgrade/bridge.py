"""Pointing nbgrader's own commands at our way of grading."""

from traitlets.config import Config


def configure(config: Config) -> None:
    """Call this in nbgrader_config.py."""
