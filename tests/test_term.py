"""A term in any order: whatever leaves is what grading and marking from scratch would give."""

from hypothesis import Phase, settings

from term import Term


class WholeTerm(Term):
    def teardown(self):
        try:
            if self.graded:  # In the end, every mark that can be final is.
                self.grade()
                self.export()
                self.hand_back()
        finally:
            super().teardown()


TestTerm = WholeTerm.TestCase
TestTerm.settings = settings(
    derandomize=True,
    deadline=None,
    max_examples=12,
    stateful_step_count=14,
    phases=[Phase.generate],  # A step takes up to a second, so shrinking would take hours.
)
