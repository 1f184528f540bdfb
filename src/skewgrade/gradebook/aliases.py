"""Ids that are not safe in nbgrader's table of students.

formgrader puts an id into its pages unescaped. `roster` and `collect` refuse such ids, but a folder
in submitted/ can have any name, and its work still earns its marks: `o'x` is kept as `o~27~x`.
"""

import re

from skewgrade.gradebook.connection import NB, Sql

_ESCAPE = re.compile(r"~([0-9a-f]{1,4})~")
_UNSAFE = re.compile(r"""[<>"'`\\&\x00-\x1f\x7f\ud800-\udfff]|~(?=[0-9a-f])""")


def stored(sql: Sql, student: str) -> str:
    alias = _UNSAFE.sub(lambda found: f"~{ord(found[0]):x}~", student)
    if alias != student and student.isprintable():
        # Where plain nbgrader has stored it already, people's marks hang on that row.
        taken = sql.run(NB.student.select().filter_by(id=student)).first()
        return student if taken else alias
    return alias


def shown(alias: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), alias)
