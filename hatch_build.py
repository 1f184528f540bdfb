"""Puts a new course's files into the wheel, for `skewgrade init`."""

import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Starter(BuildHookInterface):
    def initialize(self, version, build_data):
        # An editable install reads the checkout, and must leave no second copy of the solutions.
        if version == "editable":
            return
        root = Path(self.root)
        sys.path.insert(0, str(root / "src"))
        from skewgrade.workflows.new_course import course_files

        for path in course_files(root):
            # Inside the package, because confinement hides that folder from students' code.
            build_data["force_include"][str(root / path)] = (
                f"skewgrade/workflows/starter/{path.as_posix()}"
            )
