import pytest

from notebooks import REPO
from skewgrade.core.course import Course
from skewgrade.gradebook.rubrics import from_scheme
from skewgrade.lab import master
from skewgrade.pages import cell_names


@pytest.mark.parametrize(
    ("scheme", "items"),
    [
        ("One point for naming it.", [("Naming it.", 1)]),
        ("* **2 marks** - the cause\n\nBe kind.", [("The cause", 2)]),
        ("1. The cause (1,5 pts)\n2. Its cure [0.5 pt]", [("The cause", 1.5), ("Its cure", 0.5)]),
        (
            "- 1 point, half for each: a; b. Not c.\n- -0.5 points: too long",
            [("A; b.", 1), ("Too long", -0.5)],
        ),
        ("The cause\nIts cure", [("The cause", 2), ("Its cure", 2)]),
        ("", []),
    ],
)
def test_a_mark_scheme_as_authors_write_it(scheme, items):
    assert from_scheme(scheme, 4) == items


@pytest.mark.parametrize("name", Course.open(REPO).labs())
def test_our_rubrics_add_up_and_our_cells_have_the_labs_own_names(name):
    lab = master.load(Course.open(REPO), name)
    for cell in lab.questions.values():
        assert (
            sum(points for _, points in from_scheme(cell.mark_scheme, cell.points)) == cell.points
        )
    titles = [
        title for place, title in cell_names.of(lab).titles.items() if lab.cells[place].is_graded
    ]
    for word in ("Exercise", "Question"):
        numbers = [int(title.split()[1]) for title in titles if title.startswith(word)]
        assert numbers == list(range(1, len(numbers) + 1))
    assert all(title.startswith(("Exercise", "Question")) for title in titles)
