"""What a marker can do. Each action takes the fields of a request, and says what it did."""

import json
import re
import unicodedata
from collections.abc import Mapping

from skewgrade.core.errors import Refused
from skewgrade.core.files import digest
from skewgrade.core.model import Json, Lab, Place
from skewgrade.core.text import shorten
from skewgrade.gradebook import Book, aliases, decisions, history, rubrics
from skewgrade.gradebook.history import ITEM, Changes
from skewgrade.gradebook.rows import COMMENT, MARK
from skewgrade.gradebook.rubrics import Item, Ticks
from skewgrade.pages import cell_names, safe
from skewgrade.pages.templates import number

MOST_TEXT = 5000
_SET_ASIDE = "That answer has been replaced since you opened it, so your mark is set aside."


class Actions:
    """One request's changes. `students` has each stored id, by the page's handle for it."""

    def __init__(
        self, book: Book, lab: Lab, students: Mapping[str, str], who: str, fields: Json
    ) -> None:
        self._book, self._lab, self._students = book, lab, students
        self._who, self._fields = who, fields
        self._titles = cell_names.of(lab).titles
        self.changed = set[str]()
        """The students whose marks it changed, by their stored ids."""
        self._warning = ""

    def run(self, request: str) -> tuple[str, str]:
        """What was done, and any warning. A request that comes twice is carried out once."""
        do = {
            "mark": self._mark,
            "override": self._override,
            "item": self._item,
            "accept": self._accept,
            "whole": self._whole,
            "undo": self._undo,
        }[self._fields["do"]]
        if do == self._whole:  # Before the transaction, as it reads the student's files.
            (self._result,) = self._book.results(self._lab, [aliases.shown(self._student())])
        with self._book.changing(self._lab, self._who) as changes:
            if changes.has_recorded(request):
                return "Saved.", ""
            what = do(changes)
            changes.record(what, self._text("why"), request)
            self.changed = changes.students
        return f"{what}.", self._warning

    def _mark(self, changes: Changes) -> str:
        """Give one mark and comment to students with the same answer."""
        place, fields = self._place(), self._fields
        students = [self._students[handle] for handle in fields["students"]]
        comment, ticks = self._text("comment") or None, self._ticks(changes, place)
        changes.load(students)
        aside = overtaken = 0
        for student in students:
            mark, remark = ((kind, student, *place, fields["digest"]) for kind in (MARK, COMMENT))
            if state(changes.get(mark), changes.get(remark)) != fields["seen"]:
                overtaken += 1
                continue
            aside += not changes.is_present(mark)
            if ticks and ticks[:3] != (changes.get(mark) or ())[:3]:
                changes.set(mark, ticks)
            changes.set(remark, comment)
        if overtaken == len(students):
            raise Refused("Not saved: somebody else has marked this answer since you opened it.")
        if aside:
            self._warning = _SET_ASIDE
        elif overtaken:
            self._warning = f"{overtaken} of these students keep what somebody else has just given."
        points = changes.points[place]
        given = (
            f"{number(ticks.total(changes.rubrics, points))} of {number(points)}"
            if ticks
            else "a comment"
        )
        many = f", for {len(students) - overtaken} students" * (len(students) - overtaken > 1)
        return f"{self._titles[place]}: {given}{many}"

    def _ticks(self, changes: Changes, place: Place) -> Ticks | None:
        if (given := self._fields["ticks"]) is None:
            return None
        own = {each for each, item in changes.rubrics.items() if item.place == place}
        items = tuple(sorted(own.intersection(given["items"])))
        adjustment = _points(given["adjustment"] or "0")
        ticks = Ticks(items, given["is_full"] is True, adjustment, self._who)
        _require_range(ticks.total(changes.rubrics, changes.points[place]), changes.points[place])
        return ticks

    def _override(self, changes: Changes) -> str:
        """Set any one mark of one student's, or take a person's mark away."""
        place, typed = self._place(), self._text("points")
        slot = (MARK, self._student(), *place, self._fields["digest"])
        self._require_reason()
        if state(changes.get(slot)) != self._fields["seen"]:
            raise Refused("Not saved: somebody else has changed this mark since you opened it.")
        ticks = None
        if typed:
            _require_range(points := _points(typed), changes.points[place])
            # The items that it has still apply, and so still follow their prices.
            ticks = (changes.get(slot) or Ticks())._replace(adjustment=0, marker=self._who)
            earned = ticks.total(changes.rubrics, changes.points[place])
            ticks = ticks._replace(adjustment=round(points - earned, 9))
        changes.set(slot, ticks)
        if not changes.is_present(slot):
            self._warning = _SET_ASIDE
        return f"{self._titles[place]}: " + (
            f"set to {number(points)}" if typed else "mark taken away"
        )

    def _item(self, changes: Changes) -> str:
        """Add, reword, reprice or remove an item of a rubric."""
        place, text = self._place(), self._text("text")
        item = Item(place, text, _points(self._text("points")), "remove" in self._fields)
        if not text or abs(item.points) > changes.points[place]:
            most = number(changes.points[place])
            raise Refused(f"An item needs its wording, and from -{most} to {most} points.")
        if known := self._fields.get("item"):
            slot, verb = (ITEM, int(known)), "removed" if item.is_removed else "changed"
            if digest(changes.get(slot)) != self._fields["seen"]:
                raise Refused("Not saved: somebody else has changed this item since you opened it.")
        else:  # It begins as removed, which is what undoing this goes back to.
            absent = item._replace(is_removed=True)
            slot, verb = (ITEM, rubrics.store(changes.sql, changes.lab, absent)), "added"
            changes.rubrics[slot[1]] = absent
        changes.set(slot, item)
        worded = f'"{shorten(text, 60)}" ({number(item.points)})'
        following = f", which {len(changes.students)} marks follow" * bool(changes.students)
        return f"{self._titles[place]}: {verb} the item {worded}{following}"

    def _accept(self, changes: Changes) -> str:
        decisions.accept(changes, aliases.shown(self._student()), self._fields["seen"])
        return "Accepted work under review"

    def _whole(self, changes: Changes) -> str:
        self._require_reason()
        points = _points(self._text("points"))
        decisions.mark_whole(changes, self._result, self._fields["seen"], points)
        return f"Marked unreadable work as a whole: {number(points)}"

    def _undo(self, changes: Changes) -> str:
        """Undo the entry that is named, or else the marker's own last one."""
        own = (
            entry.id
            for entry in history.entries(changes.sql, changes.lab, 1000)
            if entry.who == self._who and not entry.is_undone and not entry.what.startswith("Undid")
        )
        what, overtaken = changes.undo(int(self._fields.get("entry") or next(own, 0)))
        if overtaken:
            self._warning = (
                f"{overtaken} of its changes stay, as they have been changed again since."
            )
        return f"Undid: {what}"

    def _place(self) -> Place:
        place = tuple(json.loads(self._fields["place"]))
        if place not in self._lab.cells:
            raise Refused("Not saved: the lab no longer has this question.")
        return place

    def _student(self) -> str:
        return self._students[self._fields["student"]]

    def _text(self, name: str) -> str:
        if len(text := safe.text(self._fields.get(name)).strip()) > MOST_TEXT:
            raise Refused(f"Not saved: the {name} is over {MOST_TEXT:,} characters long.")
        return text

    def _require_reason(self) -> None:
        if not self._text("why"):
            raise Refused("Not saved: give a reason, which is kept in the history.")


def state(ticks: Ticks | None, comment: str | None = None) -> str:
    """A digest of what a marker is shown as given, to notice a later change by somebody else."""
    return digest(ticks, comment or None)[:16]


def _points(typed: str) -> float:
    text = unicodedata.normalize("NFKC", str(typed)).strip().replace("\u2212", "-")
    if not re.fullmatch(r"[+-]?(\d{1,6}[.,]?\d*|[.,]\d+)", text):
        raise Refused(f"Not saved: {shorten(text, 20)!r} is not a number of points, such as 1.5.")
    return float(text.replace(",", ".")) + 0.0


def _require_range(points: float, most: float) -> None:
    if not 0 <= points <= most:
        raise Refused(f"Not saved: a mark of {number(points)} is not between 0 and {number(most)}.")
