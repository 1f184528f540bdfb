"""The errors that users see."""


class SkewgradeError(Exception):
    """A fault that a person can mend. Its message names the file, the cause and the next step."""


class Refused(SkewgradeError):
    """A marker's change that cannot be made as it stands, so that trying it again is no use."""


class MachineFault(SkewgradeError):
    """Grading cannot go on, through nothing that a student or a lab did. No result is kept."""
