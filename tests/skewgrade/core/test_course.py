import pytest

from notebooks import make_course
from skewgrade.core.course import Course
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.model import Settings


def test_a_lab_may_override_the_courses_settings(tmp_path):
    config = "c.Course.seed = 7\nc.Course.labs = {'other': {'folds': 5}}"
    course = Course.open(make_course(tmp_path, config=config))
    assert course.settings("small") == Settings(seed=7)
    assert course.settings("other") == Settings(seed=7, folds=5)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("c.Course.sede = 2", r"c\.Course\.sede .* is no setting"),
        ("c.Course.seed = '2'", "whole number"),
        ("c.Course.folds = 1", "2 or more"),
        ("c.Limits.cell_seconds = 0", "positive number"),
        ("c.Limits.memory_mb = ", "has a fault: SyntaxError"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, config, cause):
    with pytest.raises(SkewgradeError, match=cause):
        course = Course.open(make_course(tmp_path, config=config))
        course.settings("small"), course.limits


def test_students_are_found_in_nbgraders_layout_whatever_their_names(tmp_path):
    config = (
        "c.CourseDirectory.directory_structure = '{nbgrader_step}/{assignment_id}/{student_id}'"
    )
    root = make_course(tmp_path / "[odd] course", config=config)
    for student in ("007", "a b", "x[1]"):
        (root / "submitted/small" / student).mkdir(parents=True)
    course = Course.open(root)
    assert course.labs() == ["small"]
    assert course.submitters("small") == ["007", "a b", "x[1]"]
