"""The errors that users see."""


class SkewgradeError(Exception):
    """A fault that a person can mend. Its message names the file, the cause and the next step."""


class MachineFault(SkewgradeError):
    """Grading cannot go on, through nothing that a student or a lab did. No result is kept."""
