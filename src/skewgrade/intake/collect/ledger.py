"""What `collect` remembers of a lab between runs."""

import json
import logging
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from skewgrade.core.course import Course
from skewgrade.core.files import write_atomically
from skewgrade.core.model import STATE

log = logging.getLogger("skewgrade")


class Ledger:
    """One lab's record of collecting. Without it, contents are compared, and nothing is lost."""

    def __init__(self, course: Course, lab: str) -> None:
        self._course, self._lab, self._name = course, lab, f"collected/{lab}.json"
        self._parts = defaultdict(dict, _read(course.root / STATE / self._name))
        self.collected = self._parts["collected"]
        """A digest of the work that was last collected, by student."""
        self.first_seen = self._parts["first_seen"]
        """When each hand-in of the exchange was made, by a digest of its name and content."""
        self.uploads = self._parts["uploads"]
        """The highest of Canvas's ids among the files that were last collected, by student."""
        self.first_timed = self._parts["first_timed"]
        """The digest of the last work that a table gave a time, and that time, by student."""
        self.looked_at = self._parts["looked_at"]
        """The folder of each hand-in in the exchange that `collect` has considered, by its name."""

    def return_names(self, system: str) -> dict[str, str]:
        """The name under which each student's feedback finds its way back in Canvas or Moodle."""
        return self._parts[f"for_{system.lower()}"]

    def save(self) -> None:
        write_atomically(self._course.state / self._name, json.dumps(self._parts).encode())

    def waiting(self) -> set[str]:
        """Who has handed in through the exchange since, by the name they gave, in lower case."""
        found = (path.name for each in {*self.looked_at.values()} for path in Path(each).glob("*"))
        new = (name for name in found if f"+{self._lab}+" in name and name not in self.looked_at)
        return {name.partition("+")[0].casefold() for name in new}


def _read(path: Path) -> dict[str, dict[str, str]]:
    try:
        parts = json.loads(path.read_bytes()).items()
        ledger = {name: {key: str(text) for key, text in part.items()} for name, part in parts}
        for time in ledger.get("first_seen", {}).values():
            datetime.fromisoformat(time)
    except FileNotFoundError:
        return {}
    except ValueError, TypeError, AttributeError:
        log.warning("%s was damaged, and is made again by the next `collect`.", path)
        return {}
    return ledger
