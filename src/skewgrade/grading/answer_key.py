"""Running the solution to learn what each notebook's tests expect, and keeping that."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skewgrade.core import code
from skewgrade.core.errors import SkewgradeError
from skewgrade.core.files import digest, read_cache, write_cache
from skewgrade.core.model import CellRun, Json, Lab, Master, Role, Run, Work
from skewgrade.grading import blame
from skewgrade.grading.jobs import LIBRARIES, JobMaker, beside, failures, saved
from skewgrade.lab import lab_files
from skewgrade.sandbox import head_start, versions
from skewgrade.sandbox.job import Outcome


@dataclass(frozen=True)
class AnswerKey:
    """What one notebook's tests expect, as recorded on the solution. By cell id."""

    expected: Mapping[str, list[Json]]
    """What each `check` of a test expects."""
    endings: Mapping[str, Json]
    """How each plain test ends, as the fields of an `Ending`."""
    errors: Mapping[str, str]
    """The cells that fail on the solution itself, and how."""
    libraries: list[str]
    exempt: Mapping[str, list[str]] = field(default_factory=dict)
    """For each plain test, what its guard must let pass."""
    altered: Mapping[str, list[str]] = field(default_factory=dict)
    """The lab's objects that each answer changes."""


def load(
    path: Path,
    lab: Lab,
    makers: Mapping[str, JobMaker],
    run_job: Callable[..., Outcome],
    reuse: bool,
) -> dict[str, AnswerKey]:
    """Each notebook's key, by name. The solution runs unconfined, as it imports skewgrade."""
    stamp = digest(lab.digest, versions.installed())
    if reuse and (stored := read_cache(path, stamp)):
        return {name: AnswerKey(**key) for name, key in stored.items()}
    keys, files = (
        {},
        {**lab.files, **beside([Work.of(each, solved=True) for each in lab.notebooks], lab.files)},
    )
    modules: list[str] = []
    for master in lab.notebooks:
        made = makers[master.name].recording(files)
        modules += imported(lab, master)
        run = made.read(run_job(made.job, modules, False))
        keys[master.name], files = _key(lab, master, run), {**files, **saved(run)}
    head_start.remember(path.parent, lab.name, modules)
    write_cache(path, {name: vars(key) for name, key in keys.items()}, stamp)
    return keys


def imported(lab: Lab, master: Master) -> list[str]:
    """What the given cells import. Loaded before the solution runs, it need not be loaded twice."""
    given = (c.source for c in master.cells if c.role is Role.GIVEN and c.cell_type == "code")
    names = []
    for line in (
        each.form for cell in given for each in code.statements(cell) or () if each.is_import
    ):
        match ast.parse(line).body[0]:
            case ast.Import(aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), aliases, 0):
                names += [module, *(f"{module}.{alias.name}" for alias in aliases)]
    not_libraries = {"skewgrade", *(re.split(r"[./]", name)[0] for name in lab.files)}
    return [name for name in names if name.partition(".")[0] not in not_libraries]


def _key(lab: Lab, master: Master, run: Run) -> AnswerKey:
    tests = [cell for cell in master.cells if cell.role is Role.TEST]
    run = {**{test.id: CellRun(error="no time was left") for test in tests}, **run}
    errors = failures(run)
    for test in tests:
        if test.probes and test.id in errors:
            raise SkewgradeError(
                f"The references of {lab.name} cannot be computed. "
                + " ".join(
                    [
                        blame.cause(master, test, errors, errors),
                        *lab_files.withheld(lab, errors.values()),
                    ]
                )
            )
    plain = {t.id: run[t.id].values for t in tests if not t.probes and t.id not in errors}
    return AnswerKey(
        expected={test.id: list(run[test.id].values) for test in tests if test.probes},
        endings={test_id: values[0] for test_id, values in plain.items()},
        exempt={test_id: values[1] for test_id, values in plain.items()},
        altered={cell_id: list(cell.altered) for cell_id, cell in run.items() if cell.altered},
        errors=errors,
        libraries=list(run.get(LIBRARIES, CellRun()).values),
    )
