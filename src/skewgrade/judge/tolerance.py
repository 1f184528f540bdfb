"""When a number is right."""

import math
from dataclasses import dataclass

_ZERO = 1e-12
"""Nothing but 0 is relatively near 0, yet arithmetic that should give 0 often leaves this much."""
_SINGLE_PRECISION = 1e-7
_DOUBLE_DIGITS = 15


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 0
    digits: int | None = 3
    """The fewest significant digits to which the reference may be rounded. None forbids it."""

    def accepts(self, answer: float, reference: float) -> bool:
        if answer == reference:
            return True
        if not (math.isfinite(answer) and math.isfinite(reference)):
            return math.isnan(answer) and math.isnan(reference)
        gap = abs(answer - reference)
        if reference == 0:
            return gap <= max(self.atol, min(self.rtol, _ZERO))
        return gap <= max(self.atol, self.rtol * abs(reference)) or self._rounds(reference, answer)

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
