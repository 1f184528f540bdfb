"""The `%%ai` magic."""


def ai(line: str, cell: str | None = None) -> None:
    print("No AI model is set up for this course, so this optional prompt was skipped.")
