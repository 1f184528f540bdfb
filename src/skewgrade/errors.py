"""The one error that users see."""


class SkewgradeError(Exception):
    """A fault that a person can mend. Its message names the file, the cause and the next step."""
