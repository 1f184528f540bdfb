import pytest

from notebooks import make_course
from skewgrade.core.course import Course
from skewgrade.lab import master


@pytest.fixture
def course(tmp_path):
    return Course.open(make_course(tmp_path / "course"))


@pytest.fixture
def lab(course):
    return master.load(course, "small")
