"""Finding a row of a class list among the gradebook's students, so that nobody is added twice."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from skewgrade.core import student_names
from skewgrade.core.model import Student


class KnownStudents:
    def __init__(self, students: Sequence[Student], other_ids: Mapping[str, str]) -> None:
        self._by_id = {student.id.casefold(): student for student in students}
        self._by_other_id = {
            other.casefold(): self._by_id[student.casefold()]
            for other, student in other_ids.items()
        }
        numbers = (*other_ids, *(student.id for student in students))
        self._numbers = {number.lstrip("0"): number for number in numbers if number.isdigit()}
        self._by_email: dict[str, list[Student]] = defaultdict(list)
        self._by_lms_id: dict[str, list[Student]] = defaultdict(list)
        for student in students:
            self._by_email[student.email.casefold()].append(student)
            self._by_lms_id[student.lms_user_id].append(student)

    def identify(
        self, row: Student, ids: Sequence[str], listed: Collection[str], is_canvas: bool
    ) -> tuple[Student, str]:
        """The row as it is to be stored, and what is wrong with it, if the evidence disagrees.

        `ids` are all that the row calls its student, and `listed` those of the whole list.
        """
        keys = [each.casefold() for each in ids]
        direct = [self._by_id[key] for key in keys if key in self._by_id]
        linked = [self._by_other_id[key] for key in keys if key in self._by_other_id]
        twins = self._by_email[row.email.casefold()] if row.email else []
        linked += twins if len(twins) == 1 else []
        linked += self._by_lms_id[row.lms_user_id] if is_canvas and row.lms_user_id else []
        name = f"{row.first_name} {row.last_name}"
        # Whoever has a row of their own is not meant by another.
        linked = [student for student in linked if student.id.casefold() not in listed]
        found = direct[:1] or list(
            dict.fromkeys(s for s in linked if student_names.may_be(name, s))
        )
        if len(found) > 1:
            return row, f"it could be {found[0].id!r} or {found[1].id!r} of the gradebook"
        if found:
            given = {
                field: value for field, value in asdict(row).items() if value and field != "id"
            }
            return replace(found[0], **given), ""
        if number := self._numbers.get(row.id.lstrip("0")):
            other = self._by_other_id.get(number)
            if number != row.id:
                return (
                    row,
                    f"the id {row.id!r} is {number!r} of the gradebook but for leading zeros",
                )
            if other:
                return row, f"another list gave the id {row.id!r} to {other.id!r}, of another name"
        return row, ""

    def doubled(self, students: Sequence[Student]) -> list[tuple[Student, Student]]:
        """New students, each with a namesake in the gradebook whom the list does not have."""
        listed = {student.id for student in students}
        absent = {
            name: student
            for student in self._by_id.values()
            if student.id not in listed
            for name in student_names.spellings(student)
        }
        new = (student for student in students if student.id.casefold() not in self._by_id)
        named = ((each, student_names.letters(each.first_name + each.last_name)) for each in new)
        return [(student, absent[name]) for student, name in named if name in absent]
