"""Evidence of copying, for a person to weigh. It changes no mark, and reaches no student."""

from collections import defaultdict
from collections.abc import Iterator

from skewgrade.core.model import Lab, Place
from skewgrade.core.text import shorten
from skewgrade.gradebook import Book
from skewgrade.gradebook.written_answers import as_stored, without_code
from skewgrade.grading import likeness
from skewgrade.pages import cell_names


class Similarity:
    def __init__(self, book: Book, lab: Lab) -> None:
        texts: dict[Place, dict[str, str]] = defaultdict(dict)
        with book.database.reading() as sql:
            self.without_code = without_code(sql, lab.name)
            for column in ("written", "code"):
                for student, place, text in as_stored(sql, lab.name, column):
                    texts[place][student] = text
        release = "\n\n".join(cell.source for master in lab.notebooks for cell in master.cells)
        self.answers = {
            place: likeness.Answers(texts[place], release, is_code=cell.cell_type == "code")
            for place, cell in lab.cells.items()
            if place in texts
        }
        self.pairs = likeness.pairs(self.answers)

    def rows(self, lab: Lab) -> Iterator[list[str | float]]:
        """A heading, and a row for each pair, the most alike first."""
        yield [
            "student_a",
            "student_b",
            "evidence",
            "overlap_percent",
            "answers",
            "longest_passage",
        ]
        titles = cell_names.of(lab).titles
        for students, matches in self.pairs.items():
            (place, match), *_ = matches.items()
            answers, evidence = self.answers[place], sum(m.surprise for m in matches.values())
            shared = (answers.texts[students[0]][a:b] for a, b in answers.passages(*students))
            where, passage = (
                "; ".join(map(titles.__getitem__, matches)),
                shorten(max(shared, key=len), 200),
            )
            yield [*students, round(evidence), round(100 * match.overlap), where, passage]
