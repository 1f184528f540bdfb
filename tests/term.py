"""A term on a small lab, with a model of what each simulated student has earned so far."""

import csv
import json
import math
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from nbgrader.auth import Authenticator
from nbgrader.exchange import ExchangeError, ExchangeFactory
from nbgrader.utils import notebook_hash

import classroom
from gradebooks import by_hand, command
from notebooks import answer, given, hidden, make_course, text, written
from skewgrade.core.course import Course

STUDENTS = ("s1", "s2")
students = st.sampled_from(STUDENTS)


@dataclass(frozen=True)
class Setup:
    """All that the instructor has chosen."""

    seed: int = 1
    points: int = 2
    lenient: bool = False
    has_extra: bool = False
    percent_a_day: int = 10
    due_day: int | None = None

    def cells(self):
        settings = given("settings", "SEED = 1")
        settings.metadata.tags = ["course-settings"]
        check = "import os\nfrom skewgrade import check\n"
        expected = f"7 * int(os.environ['SKEWLAB_SEED']), atol={int(self.lenient)}"
        extra = [text("ask", "Set `m`."), answer("m", "m = 5"), hidden("test-m", "assert m == 5")]
        return [
            settings,
            answer("n", "n = 7 * SEED"),
            hidden("test-n", f"{check}check(n, {expected})", self.points),
            written("why", "The majority class swamps it.", "One point for naming the base rate."),
            *(extra if self.has_extra else ()),
        ]

    def write(self, root):
        config = (
            f"c.Course.seed = {self.seed}\nc.LatePolicy.percent_per_day = {self.percent_a_day}\n"
            f"c.Exchange.root = '{root}/exchange'"
        )
        return Course.open(make_course(root, self.cells(), config=config))


@dataclass(frozen=True)
class HandIn:
    release: Setup
    error: int
    why: str
    day: int


class Term(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        (self.root / "exchange/skewlab/inbound").mkdir(parents=True)
        self.setup, self.day = Setup(), 0
        self.course = self.setup.write(self.root)
        self.handed_in = {}
        self.graded = {}
        """By student, the hand-in and the setup when they were last graded."""
        self.marks = {}
        """By student and answer, what a person gave it."""

    def teardown(self):
        shutil.rmtree(self.root)

    # The model

    def earned(self, student):
        """What grading and marking from scratch give. None while that gives nothing final."""
        work, setup = self.handed_in.get(student), self.setup
        if not work or (student, work.why) not in self.marks:
            return None
        if setup.has_extra and not work.release.has_extra:
            return None
        total = setup.points * (work.error <= setup.lenient) + setup.has_extra
        total += self.marks[student, work.why]
        days = 0 if setup.due_day is None else max(0, work.day - setup.due_day)
        return round(total * (1 - min(days * setup.percent_a_day, 100) / 100), 6)

    def is_graded(self, student):
        """Whether nothing that grading rests on has changed since."""
        work, then = self.graded.get(student, (None, self.setup))
        now = replace(self.setup, percent_a_day=then.percent_a_day, due_day=then.due_day)
        return (work, then) == (self.handed_in.get(student), now)

    def expect(self, left):
        """`left` is the score of each student whose mark has left."""
        due = {s: self.earned(s) for s in STUDENTS if self.earned(s) is not None}
        assert left.items() <= due.items(), "a mark left that is wrong or out of date"
        assert left.keys() >= set(filter(self.is_graded, due)), "a final mark was held back or lost"

    # What happens

    @initialize()
    def begin(self):
        for student in STUDENTS:
            self.hand_in(student, 0, "Rarity.")
        self.grade()
        self.mark("s1", 2)

    @rule(student=students, error=st.integers(0, 2), why=st.sampled_from(["Rarity.", "Luck."]))
    def hand_in(self, student, error, why):
        """The student fetches the lab as it stands, and hands it in through the exchange."""
        command(self.course, "build")
        self.day += 1
        notebook = json.loads((self.root / "release/small/small.ipynb").read_text())
        answers = {"n": f"n = {7 * self.setup.seed + error}", "why": why}
        answers |= {"m": "m = 5"} if self.setup.has_extra else {}
        when = f"2020-01-{self.day:02} 12:00:00.000000 UTC"
        (folder := self.root / "exchange/skewlab/inbound" / f"{student}+small+{when}+x").mkdir()
        (folder / "small.ipynb").write_text(json.dumps(classroom.filled(notebook, answers)))
        (folder / "timestamp.txt").write_text(when)
        (folder / "submission_secret.txt").write_text(f"{student}-{self.day}")
        command(self.course, "collect", "small")
        self.handed_in[student] = HandIn(self.setup, error, why, self.day)

    @rule(what=st.sampled_from(["seed", "points", "lenient", "has_extra", "percent_a_day"]))
    def change(self, what):
        others = {"seed": (1, 2), "points": (2, 4), "percent_a_day": (10, 25)}.get(
            what, (False, True)
        )
        self.setup = replace(self.setup, **{what: others[getattr(self.setup, what) == others[0]]})
        self.course = self.setup.write(self.root)

    @rule(day=st.sampled_from([None, 1, 3]))
    def set_due(self, day):
        command(self.course, "due", "small", f"2020-01-0{day} 12:00 UTC" if day else "none")
        self.setup = replace(self.setup, due_day=day)

    @rule()
    def grade(self):
        classroom.grade(self.root)
        self.graded = {student: (work, self.setup) for student, work in self.handed_in.items()}

    @rule(student=students, points=st.sampled_from([0, 1.5, 2]))
    def mark(self, student, points):
        """In formgrader, which shows the answer that was last graded."""
        by_hand(self.course, student, "why", manual_score=points)
        self.marks[student, self.graded[student][0].why] = points

    @rule()
    def hand_back(self):
        self.course.directory.assignment_id = "small"
        release = ExchangeFactory(config=self.course.config).ReleaseFeedback(
            coursedir=self.course.directory,
            authenticator=Authenticator(),
            config=self.course.config,
        )
        with suppress(ExchangeError):
            release.start()
        left = {}
        for student, work in self.handed_in.items():
            key = notebook_hash(secret=f"{student}-{work.day}", notebook_id="small")
            if (path := self.root / f"exchange/skewlab/feedback/{key}.html").exists():
                page = path.read_text()
                assert work.why in page and not re.search("swamps|base rate|atol", page)
                shown = float(re.search(r'id="total">\s*<p><b>([\d.]+)', page)[1])
                earned = self.earned(student) or 0
                left[student] = earned if math.isclose(shown, earned, abs_tol=0.006) else shown
        self.expect(left)

    @invariant()
    def export(self):
        table = csv.DictReader(command(self.course, "export", "small").stdout.splitlines())
        self.expect({r["student_id"]: float(r["score"]) for r in table if r["final"] == "yes"})
        moodle = command(self.course, "export", "small", "--format", "moodle").stdout.splitlines()
        self.expect({student: float(score) for student, score in csv.reader(moodle[1:])})
