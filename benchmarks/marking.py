"""Marking by rubric beside formgrader, in a browser, and finding copies."""

import csv
import random
import re
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from timing import require, row, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import classroom
import copying
import formgrader
import gradebooks
import marker
import notebooks
from browser import chromium, open_tab
from skewgrade.core.course import Course
from skewgrade.grading import likeness
from skewgrade.lab import master

QUESTIONS = ["extremes", "clinics"]
"""`similar` was tuned on another question and other code, and on seeds below 1,000."""
REASONS = ["Recall: flag everything.", "Precision: top may be benign.", "Ties get one prediction."]
_SETUP = """import numpy as np, pandas as pd, types
TP, FP, FN, TN = 31, 12, 19, 938
matrix, labels = np.array([[TP, FN]]), np.ones(TP + FN)
evl = types.SimpleNamespace(precision=lambda _: TP / (TP + FP))"""


def graded_class(root: Path, work: dict[str, dict]) -> Course:
    scheme, f2 = "\n".join(f"- 1 point: {r}" for r in REASONS), "5 * TP / (5 * TP + 4 * FN + FP)"
    cells = [notebooks.given("setup", _SETUP)]
    for name in QUESTIONS:
        cells.append(notebooks.written(name, f"A model answer on {name}.", scheme))
        cells[-1].metadata["nbgrader"]["points"] = len(REASONS)
    cells += [
        notebooks.answer("code", f"f2 = {f2}"),
        notebooks.hidden("test-code", f"from skewgrade import check\ncheck(f2, {f2})", points=1),
    ]
    release = classroom.release(notebooks.make_course(root, cells))
    for student, answers in work.items():
        classroom.hand_in(root, student, classroom.filled(release, answers))
    timed(root, "skewgrade", "grade", "small")
    return Course.open(root)


def actions(folder: Path, size: int) -> None:
    draw = random.Random(1000)
    made = {f"s{number:04}": copying.points_made("extremes", draw) for number in range(size)}
    work = {
        student: {"extremes": f"{copying.prose('extremes', draw, points)} ({student})"}
        for student, points in made.items()
    }
    ways = {
        "skewgrade mark": _by_rubric,
        "formgrader, reasons typed": lambda *given: _in_formgrader(*given, pastes=False),
        "formgrader, all reasons in one paste": lambda *given: _in_formgrader(*given, pastes=True),
    }
    counts = []
    for name, way in ways.items():
        course = graded_class(folder / str(len(counts)), work)
        with chromium() as browser, open_tab(browser, 1400) as tab:
            keys, started = [], time.perf_counter()
            way(course, tab, made, lambda key, k=keys, t=tab: (k.append(key), _press(t.page, key)))
        counts.append(len(keys))
        for student, result in gradebooks.results(course, master.load(course, "small")).items():
            mark = result.marks[0]
            told = " ".join([*(text for text, _ in mark.reasons), *result.comments.values()])
            expected = len(made[student]), _reasons(made[student])
            require((mark.manual, told) == expected, f"{name} gave {student} {mark.manual}, {told}")
        remark = f"{len(keys)} keys, no click; ours are {counts[0] / len(keys):.2f} of that"
        row(f"{size} answers, {name}", time.perf_counter() - started, remark)


def _reasons(points: list[int]) -> str:
    return " ".join(REASONS[point] for point in points)


def _press(page, key: str | list[str]) -> None:
    """A key or a chord. A list holds text that one key pastes."""
    page.keyboard.insert_text(*key) if isinstance(key, list) else page.keyboard.press(key)


def _by_rubric(course: Course, tab, made: dict, press) -> None:
    with marker.serving(course.root) as served:
        page = marker.visit(tab, served.url)
        for _ in made:
            points = made[re.search(r"\((s\d+)\)", page.inner_text("#answer"))[1]]
            *first, last = (f"Digit{point + 1}" for point in points)
            for key in ["f"] if len(points) == len(REASONS) else [*first, f"Shift+{last}"]:
                press(key)
            marker.settle(page)


def _in_formgrader(course: Course, tab, made: dict, press, pastes: bool) -> None:
    page, home = tab.page, course.root.with_suffix(".home")
    home.mkdir()

    def tab_to(box: str) -> None:
        while page.evaluate("document.activeElement.id") != box:
            press("Tab")

    with formgrader.serving(course, home) as visit:
        # Formgrader goes through the submissions in the order of their ids.
        paths = {formgrader.submission(course, student): student for student in made}
        visit(tab, min(paths))
        for path in sorted(paths):
            page.wait_for_load_state("networkidle")
            tab_to("extremes")
            points = made[paths[path]]
            press(str(len(points)))
            tab_to("extremes-comment")
            for key in [[_reasons(points)]] if pastes else _reasons(points):
                press(key)
            with page.expect_navigation():
                press("Control+.")


def large_class(folder: Path, size: int) -> None:
    work, copies = copying.simulate(QUESTIONS, count := 30 * size, seed=1000)
    course = graded_class(folder, work)
    done = timed(folder, "skewgrade", "similar", "small")
    listed = {tuple(line[:2]) for line in csv.reader(done.printed.splitlines())}
    remark = f"{done.own_mb:.0f} MB; {len(listed & copies.keys())} of {len(copies)} copies"
    row(f"{count} students: similar", done.seconds, remark)

    def wait(key: str, mark: float) -> float:
        started = time.perf_counter()
        marker.press(page, key)
        seconds = time.perf_counter() - started
        results = gradebooks.results(course, master.load(course, "small")).values()
        require({each.marks[0].manual for each in results} == {mark}, f"not all marks are {mark}")
        return seconds

    started = time.perf_counter()
    with marker.serving(folder) as served, chromium() as browser, open_tab(browser, 1400) as tab:
        page = marker.visit(tab, served.url)
        row(f"{count} students: mark, until the first answer shows", time.perf_counter() - started)
        waits = []
        while page.locator("#mark").count():
            # On the page's own clock, from the key to the next answer.
            waits.append(page.evaluate(_TIME_A_KEY) / 1000)
        cuts = statistics.quantiles(waits, n=100)
        spread = f"median {cuts[49]:.3f}, 99 in 100 under {cuts[98]:.3f}, worst {max(waits):.3f}"
        row("  saving a mark and showing the next answer", cuts[49], spread)
        page.locator(".edit summary").first.click()
        page.locator(".edit [name=points]").first.fill("0.5")
        row("  repricing an item that every mark has", wait("Enter", mark=0.5))
        row("  undoing that", wait("u", mark=1))


_TIME_A_KEY = """() => new Promise((resolve) => {
  const main = document.querySelector("main"), start = performance.now();
  document.body.dispatchEvent(
    new KeyboardEvent("keydown", {code: "Digit1", key: "!", shiftKey: true, bubbles: true}));
  new MutationObserver((_, observer) => {
    observer.disconnect();
    main.offsetHeight;
    resolve(performance.now() - start);
  }).observe(main, {attributeFilter: ["aria-busy"]});
})"""


def copies(folder: Path, size: int) -> None:
    for count in (size * 3 // 10, size, 3 * size, 30 * size):
        started, classes = time.perf_counter(), max(1, 30 * size // count)
        planted, found, false = Counter(), Counter(), 0
        for seed in range(1000, 1000 + classes):
            work, copied = copying.simulate(QUESTIONS, count, seed, steps=copying.SEARCH)
            listed = likeness.pairs(
                {
                    name: likeness.Answers({s: work[s][name] for s in work}, "", name == "code")
                    for name in (*QUESTIONS, "code")
                }
            )
            false += len(listed.keys() - copied.keys())
            for pair, (names, _) in copied.items():
                kind = "all" if names[1:] else "code" if names == ["code"] else "one answer"
                planted[kind] += 1
                found[kind] += pair in listed
        shares = ", ".join(f"{kind} {found[kind]}/{planted[kind]}" for kind in sorted(planted))
        remark = f"found {shares}; {false / classes:.2f} false alarms a class"
        row(
            f"{classes} classes of {count}",
            time.perf_counter() - started,
            remark,
        )
