"""What feedback and the report call things, and whom they tell."""

import re
from datetime import UTC, datetime

import pytest
from nbgrader.api import Gradebook

from classroom import RIGHT, by_student, feedback, filled, grade, hand_in, hints, release
from gradebooks import command
from notebooks import answer, hidden, make_course, small_lab, text
from skewgrade.core.course import Course

TABLE = "pd.DataFrame({'hit': [TP, FP], 'miss': [FN, TN]}, index=['ill', 'well'])"
WORK = {
    "right": {},
    "misspelt": {"rates": "rate = {'fpr': 0}"},
    "wrong": {"recall": "recall = TP / (TP + FN + 7)"},
    "column": {"table": f"import pandas as pd\ntable = {TABLE}.drop(columns='miss')"},
    "row": {"table": f"import pandas as pd\ntable = {TABLE}.rename(index={{'ill': 'sick'}})"},
    "typed": {"recall": "recall = 0.62"},
}


def lab(mistake="TP / (TP + FP)"):
    cells = small_lab()
    cells[2].source = "### Exercise 4\n\nCompute `recall`."
    cells[4].source = cells[4].source.replace("TP / (TP + FP)", mistake)
    cells[-2].source = "### Question 2\n\nWhy does accuracy mislead?"
    check = f"import pandas as pd\nfrom skewgrade import check\ncheck(table, {TABLE})"
    return [
        *cells,
        text("ask-table", "Make `table`."),
        answer("table", f"import pandas as pd\ntable = {TABLE}"),
        hidden("test-table", check, points=1),
    ]


@pytest.fixture
def course(tmp_path):
    released = release(make_course(tmp_path, lab()))
    right = {**RIGHT, "why": "Rarity.", "table": f"import pandas as pd\ntable = {TABLE}"}
    for student, changes in WORK.items():
        hand_in(tmp_path, student, filled(released, right | changes))
    hand_in(tmp_path, "blank", released)
    grade(tmp_path)
    return Course.open(tmp_path)


def section(course, name):
    page = (course.root / "reports/small.html").read_text()
    return re.search(rf'id="{name}".*?</(section|header)>', page, re.S)[0]


def test_a_hint_names_what_is_missing_in_the_students_terms(course):
    results = by_student(grade(course.root))
    assert "`rates`" in hints(results["misspelt"])
    assert "You wrote `rate`" in hints(results["misspelt"])
    assert "column 'miss'" in hints(results["column"])
    assert "row 'ill'" in hints(results["row"])


def test_feedback_has_the_labs_titles_and_a_comments_lines_but_no_note_for_staff(course):
    with Gradebook(course.directory.db_url, "skewlab") as book:
        book.find_submission_notebook("small", "small", "wrong").flagged = True
        book.find_comment("why", "small", "small", "wrong").manual_comment = "First.\nSecond."
        book.db.commit()
    assert "Flagged in formgrader" in " ".join(by_student(grade(course.root))["wrong"].notes)
    page = feedback(course.root, "wrong")
    assert ">Exercise 4<" in page and ">Question 2<" in page
    assert re.search(r"First\.<br ?/?>\s*Second\.", page)
    assert "formgrader" not in page and "skewgrade grade" not in page


def test_the_report_names_blank_work_errors_and_typed_numbers_and_keeps_up(course):
    command(course, "report", "small")
    assert f"{datetime.now(UTC):%b %Y}" in section(course, "date")
    assert "blank" in section(course, "look") and "Nobody" not in section(course, "look")
    assert "NameError: rates" in section(course, "errors")
    assert re.search("Exercise 4: 1 student.*typed", section(course, "typed"), re.S)
    hand_in(course.root, "later", release(course.root))
    grade(course.root)
    assert "later" in section(course, "look")


def test_a_value_pasted_from_the_report_is_a_known_mistake(course):
    command(course, "report", "small")
    (value,) = re.findall(r"<code>(0\.54\d+)</code>", section(course, "unexplained"))
    make_course(course.root, lab(mistake=value))
    assert "This is precision." in hints(by_student(grade(course.root))["wrong"])
