"""Whose each file of a Canvas or Moodle download is, going by the names that those give files.

Canvas (lib/content_zipper.rb):  <lastfirst>[_LATE]_<user id>_<file id>_<file>
Moodle (mod/assign/classes/downloader.php):  <full name>_<participant>_assignsubmission_file/<file>
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from skewgrade.model import Student

_CANVAS = re.compile(r"(\w*?)(_LATE|_late)?_(\d+)_(?:\d+_(.+)|((?:text|link)\.html))")
_MOODLE = re.compile(r"(.*)_(\d+)_assignsubmission_[a-z]+(?:_?/|_)(.+)")


@dataclass(frozen=True)
class Sender:
    system: str
    """Canvas or Moodle, or empty where a file or folder is simply named by a student's id."""
    name: str
    number: str = ""
    is_late: bool = False


def split(path: str, student_ids: set[str]) -> tuple[Sender, str] | None:
    """The sender and their own name for the file, under any folders that wrap the download."""
    parts = path.split("/")
    for depth, part in enumerate(parts[:4]):
        rest = "/".join(parts[depth:])
        if "_assignsubmission_" in part and (found := _MOODLE.fullmatch(rest)):
            return Sender("Moodle", found[1], found[2]), found[3]
        if part.casefold() in student_ids and rest != part:
            return Sender("", part), rest.partition("/")[2]
        if rest == part and part.casefold().removesuffix(".ipynb") in student_ids:
            return Sender("", part.casefold().removesuffix(".ipynb")), part
        if rest == part and (found := _CANVAS.fullmatch(part)):
            return Sender("Canvas", found[1], found[3], bool(found[2])), found[4] or found[5]
    return None


def match(
    senders: Iterable[Sender], students: Sequence[Student]
) -> tuple[dict[Sender, Student], dict[Sender, str]]:
    """The student of each sender, and for the rest why there is none."""
    by_id = {student.id.casefold(): student for student in students}
    by_number, by_name = defaultdict(list), defaultdict(list)
    for student in students:
        by_number[student.lms_user_id].append(student)
        first, last = student.first_name, student.last_name
        for name in {_letters(first + last), _letters(last + first)} - {""}:
            by_name[name].append(student)

    claims: dict[Student, list[tuple[Sender, bool]]] = defaultdict(list)
    refused = {}
    for sender in senders:
        found = by_number[sender.number] if sender.system else [by_id[sender.name.casefold()]]
        is_sure = bool(found)
        # Moodle numbers its participants anew for each assignment. Canvas's ids last, so a
        # student who has another one is somebody else.
        found = found or [
            student
            for student in by_name[_letters(sender.name)]
            if sender.system == "Moodle" or not student.lms_user_id
        ]
        if len(found) == 1:
            claims[found[0]].append((sender, is_sure))
        elif found:
            refused[sender] = f"it could be from {' or '.join(s.id for s in found[:5])}"
        else:
            refused[sender] = f"nobody on the roster is {sender.system}'s {sender.number}"
    matched = {}
    for student, rivals in claims.items():
        best = [sender for sender, is_sure in rivals if is_sure] or [s for s, _ in rivals]
        for sender, _ in rivals:
            if best == [sender]:
                matched[sender] = student
            else:
                refused[sender] = f"more than one sender could be {student.id}"
    return matched, refused


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
