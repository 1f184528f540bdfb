"""What the names in a Canvas or Moodle download say of who sent each file.

Canvas (lib/content_zipper.rb):  <lastfirst>[_LATE]_<user id>_<file id>_<file>
Moodle (mod/assign/classes/downloader.php):  <full name>_<participant>_assignsubmission_file/<file>
"""

import re
from dataclasses import dataclass

CANVAS, MOODLE, EXCHANGE = "Canvas", "Moodle", "the exchange"
_CANVAS = re.compile(r"([^/]*?)(_LATE|_late)?_(\d+)_(?:\d+_([^/]+)|((?:text|link)\.html))")
_MOODLE = re.compile(r"([^/]*?)_(\d+)_assignsubmission_[a-z]+(?:_?/|_)(.+)")


@dataclass(frozen=True)
class Sender:
    system: str
    """Empty where a file or folder is simply named by a student's id."""
    name: str
    """A person's name as the system spells it, or else an id."""
    number: str = ""
    is_late: bool = False


def split(path: str, student_ids: set[str]) -> tuple[Sender, str] | None:
    """The sender and their own name for the file, under any folders that wrap the download.

    The first sender in the path counts: all that follows it, the student chose.
    """
    parts = path.split("/")
    for depth, part in enumerate(parts[:4]):
        rest = "/".join(parts[depth:])
        if part.casefold() in student_ids and rest != part:
            return Sender("", part), rest.partition("/")[2]
        if rest == part and part.casefold().removesuffix(".ipynb") in student_ids:
            return Sender("", part.casefold().removesuffix(".ipynb")), part
        moodle, canvas = _MOODLE.fullmatch(rest), _CANVAS.fullmatch(rest)
        if moodle and not (canvas and canvas.end(3) < moodle.start(2) - 1):
            return Sender(MOODLE, moodle[1], moodle[2]), moodle[3]
        if canvas:
            return Sender(CANVAS, canvas[1], canvas[3], bool(canvas[2])), canvas[4] or canvas[5]
    return None
