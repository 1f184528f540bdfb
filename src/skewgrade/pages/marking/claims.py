"""Which answer each open tab has before it, so that no two markers are handed the same."""

import time

SECONDS = 120
"""How long a claim lasts. A tab that is still open renews it well before."""


class Claims:
    def __init__(self) -> None:
        self._by_tab: dict[str, tuple[object, float]] = {}

    def take(self, tab: str, answer: object) -> None:
        """In place of the tab's last claim. None claims nothing."""
        self._by_tab[tab] = answer, time.monotonic() + SECONDS

    def renew(self, tab: str, is_open: bool) -> None:
        self.take(tab, self._by_tab.get(tab, (None,))[0] if is_open else None)

    def of_others(self, tab: str) -> set[object]:
        now = time.monotonic()
        self._by_tab = {each: claim for each, claim in self._by_tab.items() if claim[1] > now}
        return {answer for each, (answer, _) in self._by_tab.items() if each != tab}
