"""What a student's id may be.

It names a folder, stands between `+` signs in the exchange, is used as a glob by nbgrader, and is
put unescaped into formgrader's addresses and scripts.
"""

import re

RULE = "An id starts with a letter or digit, goes on with those or . _ - @, and is up to 64 long"


def is_usable(student_id: str) -> bool:
    return (
        re.fullmatch(r"[^\W_][\w.@-]{0,63}", student_id) is not None
        and len(student_id.encode()) <= 128
    )
