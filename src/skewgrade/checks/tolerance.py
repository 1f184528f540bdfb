"""When a number is right."""

import math
from collections.abc import Collection
from dataclasses import dataclass

_ZERO = 1e-12
"""What counts as 0. Arithmetic that should give 0 often leaves this much."""
_SINGLE_PRECISION = 1e-7
_DOUBLE_DIGITS = 15
_OFF_WHOLE = 1e-4
"""How far arithmetic, even in single precision, may leave a result that should be whole."""


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 0
    digits: int | None = 3
    """The fewest significant digits to which the reference may be rounded. None forbids it."""
    chosen: Collection[str] = ()
    """The fields that the test's author set. No default loosens a whole number, such as a count."""

    def accepts(self, answer: float, reference: float) -> bool:
        if answer == reference:
            return True
        if not (math.isfinite(answer) and math.isfinite(reference)):
            return math.isnan(answer) and math.isnan(reference)
        gap = abs(answer - reference)
        if reference == 0:
            return gap <= max(self.atol, min(self.rtol, _ZERO))
        near, may_round = self.rtol * abs(reference), True
        # Past 2**53 every float is whole, whatever it measures.
        if isinstance(reference, int) or (reference.is_integer() and abs(reference) < 2**53):
            near = near if "rtol" in self.chosen else min(near, _OFF_WHOLE)
            may_round = "digits" in self.chosen
        return gap <= max(self.atol, near) or (may_round and self._rounds(reference, answer))

    def _rounds(self, reference: float, answer: float) -> bool:
        for digits in range(self.digits or _DOUBLE_DIGITS + 1, _DOUBLE_DIGITS + 1):
            if abs(answer - reference) > abs(reference) * 10.0 ** (1 - digits):
                break
            # Nudged both ways, because a half is rounded up by hand and to even by Python.
            for nudge in (1 - 1e-14, 1 + 1e-14):
                rounded = float(f"{reference * nudge:.{digits - 1}e}")
                # 100 * round(x, 3), or a rounded float32, is not exactly the decimal it shows.
                noise = min(_SINGLE_PRECISION, 10.0 ** -(digits + 2), self.rtol or 1e-15)
                if math.isclose(answer, rounded, rel_tol=noise):
                    return True
        return False
