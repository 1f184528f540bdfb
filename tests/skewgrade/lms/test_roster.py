"""Class lists of simulated students."""

import openpyxl
import pytest

from gradebooks import command
from notebooks import make_course, skewgrade
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Student
from skewgrade.gradebook import open_book
from skewgrade.lms import roster

ONE = Student("007", "Fírst", "Läst", "s01@example.org")
CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (55),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Läst, Fírst",4101,007,s01,A,,
"Two, Student",4102,008,,A,,
"Student, Test",4199,,{"3f" * 20},A,,
"""
WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed"
"Participant 731","Fírst Läst",S01@example.org,"Submitted for grading",,10.00,Yes
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, *known, **options):
        (tmp_path / "list.csv").write_text(text)
        return roster.read(tmp_path / "list.csv", known, **options).students

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "id,first_name,last_name,email\n007,Fírst,Läst,s01@example.org",
        "E-mail;Surname;Given Name;Student No.;Year\ns01@example.org;Läst;Fírst;007;2",
        "Students\n\nSTUDENT ID\tName\tEmail Address\n007 \tLäst, Fírst\ts01@example.org\n\t\t\n",
        "Student #,Name,Surname,Mail\n'007,Fírst,Läst,s01@example.org\nTotal: 1\n",
        "id,full name,email\nid,full name,email\n007,Fi\u0301rst Läst,s01@example.org",
    ],
)
def test_usual_spellings(read, text):
    assert read(text) == [ONE]


def test_canvas(read):
    assert read(CANVAS) == [
        Student("s01", "Fírst", "Läst", lms_user_id="4101"),
        Student("008", "Student", "Two", lms_user_id="4102"),
    ]
    assert read("LastName,FirstName,ID,SIS Login ID\nPoints Possible\nB,A,4101,s01") == [
        Student("s01", "A", "B", lms_user_id="4101")
    ]


def test_moodle(read):
    assert read(WORKSHEET) == [Student("s01", "Fírst", "Läst", "S01@example.org", "731")]
    grades = '"First name",Surname,"ID number",Institution,Department,"Email address"\n'
    students = read(grades + "Fírst,Läst,007,,,s01@example.org\nA,B,,,,s02@example.org")
    assert [student.id for student in students] == ["007", "s02"]


@pytest.mark.parametrize(("export", "number"), [(CANVAS, "4101"), (WORKSHEET, "731")])
def test_an_export_updates_a_student_whom_another_list_named(read, export, number):
    student = read(export, ONE)[0]
    assert (student.id, student.email.lower(), student.lms_user_id) == ("007", ONE.email, number)


@pytest.mark.parametrize(
    "bad", ["../x", ".", "a b", "a+b", "a*", "<b>", "a'b", 'a""b', "a&b", "-rf", "=1", "x" * 65]
)
def test_an_unusable_id_names_its_row(read, bad):
    with pytest.raises(SkewgradeError, match=r"row 3: .* cannot be an id"):
        read(f'id\ns01\n"{bad}"')


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\ns01\n\nS01", "row 4: the id 'S01' is in row 2 too"),
        ("id,name\n,A B", "row 2: it has no id"),
        ("id\n1.23457E+11", "reformatted as a number"),
        ("id\n7", "leading zeros"),
        ("id,name,email\ns02,B, A,a@example.org", "more cells than the header"),
        ("s01,A,B\ns02,C,D", "no column headed 'id'"),
        ("Matrikel,email\n1,a@example.org", "--id-column"),
        ("id,ID\n1,2", "two columns"),
        ("id,email\n", "no student"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(SkewgradeError, match=cause):
        read(text, ONE)


@pytest.mark.parametrize("typed", ["1041", "1041.0", "1041.00", '"1041,0"', "'1041"])
def test_an_lms_id_is_read_as_a_spreadsheet_meant_it(read, typed):
    assert read(f"id,lms_user_id\ns01,{typed}") == [Student("s01", lms_user_id="1041")]


@pytest.mark.parametrize("typed", ["1.041E+03", "1.041", '"1,041"'])
def test_an_lms_id_that_a_spreadsheet_spoilt_is_refused(read, typed):
    with pytest.raises(SkewgradeError, match=r"row 2: the LMS id .* reformatted"):
        read(f"id,lms_user_id\ns01,{typed}")


@pytest.fixture
def after_canvas(tmp_path):
    """Imports lists into a course that has Canvas's, and gives each student's email."""
    course = Course.open(make_course(tmp_path))

    def take(text, *options, encoding="utf-8"):
        (tmp_path / "list.csv").write_text(text, encoding)
        command(course, "roster", "list.csv", *options)
        with open_book(course) as book:
            return {student.id: student.email for student in book.students()}

    take(CANVAS.replace("008,,", "008,s02,"))
    return take


def test_a_list_with_other_ids_updates_the_same_students(after_canvas):
    registrar = (
        "Student No.,Name,Email\n007,Fírst Läst,a@example.org\n008,Student Two,b@example.org"
    )
    known = {"s01": "a@example.org", "s02": "b@example.org"}
    assert after_canvas(registrar, "--encoding", "cp1252", encoding="cp1252") == known
    assert after_canvas("Username,Email\nfirstl,A@example.org").keys() == known.keys()
    assert (
        after_canvas('Student,ID,SIS Login ID\n"Two, Student",4102,renamed').keys() == known.keys()
    )
    assert len(after_canvas("id,name\n009,Fírst Läst")) == 3  # A namesake.


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,name\n007,Somebody Else", "gave the id '007' to 's01', of another name"),
        ("id,name\n7,Fírst Läst", "leading zeros"),
        ("id,name\nx1,Fírst Läst\nx2,Student Two", "under other ids, such as 'x1' as 's01'"),
    ],
)
def test_a_list_that_may_or_may_not_mean_the_same_students_is_refused(after_canvas, text, cause):
    with pytest.raises(SkewgradeError, match=cause):
        after_canvas(text)


def test_a_column_or_sheet_can_be_named(tmp_path):
    book = openpyxl.Workbook()
    for sheet, student in ((book.active, "s01"), (book.create_sheet("B"), "s02")):
        sheet.append(["Matrikel", "Surname"])
        sheet.append([student, "X"])
    book.save(path := tmp_path / "list.xlsx")
    with pytest.raises(SkewgradeError, match="--sheet"):
        roster.read(path, id_column="matrikel")
    assert roster.read(path, id_column="matrikel", sheet="B").students == [Student("s02", "", "X")]


def test_the_command_stores_all_or_nothing(tmp_path):
    def stored():
        with open_book(Course.open(tmp_path)) as book:
            return book.students()

    make_course(tmp_path)
    (tmp_path / "a.csv").write_text("id,name,email\n007,Fírst Läst,s01@example.org\na/b,,")
    assert "row 3" in skewgrade(tmp_path, "roster", "a.csv", ok=False).stderr
    (tmp_path / "a.csv").write_text("id,name,email\n007,Fírst Läst,s01@example.org")
    assert "007\tFírst" in skewgrade(tmp_path, "roster", "a.csv", "--dry-run").stdout
    assert stored() == []
    assert "1 new" in skewgrade(tmp_path, "roster", "a.csv").stdout
    assert stored() == [ONE]
