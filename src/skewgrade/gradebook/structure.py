"""Making nbgrader's rows for a lab's notebooks and cells match the lab."""

import json
from collections.abc import Iterator
from typing import Any

import nbformat
from nbgrader import utils
from sqlalchemy import literal, select, type_coerce
from sqlalchemy.types import NullType

from skewgrade.core.model import Lab, MasterCell, Role
from skewgrade.gradebook import bulk, rows
from skewgrade.gradebook.connection import NB, Sql, lab_id, row_id
from skewgrade.gradebook.marked_answers import UNKNOWN

NOTEBOOK, SOURCE = "Notebook", "SourceCell"
GRADE, SOLUTION, TASK = "GradeCell", "SolutionCell", "TaskCell"
KINDS = {
    Role.GIVEN: (),
    Role.ANSWER: (SOLUTION,),
    Role.WRITTEN: (GRADE, SOLUTION),
    Role.TEST: (GRADE,),
    Role.TASK: (TASK,),
}
COLUMNS = {
    GRADE: (rows.MARK, rows.EXTRA_CREDIT),
    SOLUTION: (rows.COMMENT,),
    TASK: (rows.MARK, rows.EXTRA_CREDIT, rows.COMMENT),
}
"""What a person can give on each kind of cell."""

_TABLES = {
    NOTEBOOK: (NB.notebook, "kernelspec"),
    SOURCE: (NB.source_cell, "cell_type", "locked", "source", "checksum"),
    GRADE: (NB.grade_cells, "max_score", "cell_type"),
    TASK: (NB.task_cells, "max_score", "cell_type"),
    SOLUTION: (NB.solution_cells,),
}
Part = tuple[str, str, str]
"""A kind of row, a notebook's name, and a grade id unless the row is the notebook's own."""


def wanted(lab: Lab) -> dict[Part, tuple[Any, ...]]:
    """The values of each part that the gradebook should have."""
    parts: dict[Part, tuple[Any, ...]] = {}
    for master in lab.notebooks:
        parts[NOTEBOOK, master.name, ""] = (json.dumps(master.metadata.get("kernelspec", {})),)
        for cell in master.cells:
            for kind, values in _parts(cell):
                parts[kind, master.name, str(cell.grade_id)] = values
    return parts


def stored(sql: Sql, lab: str) -> tuple[dict[Part, str], dict[Part, tuple[Any, ...]]]:
    """The id of each part that the gradebook has, and its values."""
    ids, parts = {}, {}
    for kind, (table, *columns) in _TABLES.items():
        # As they are stored, since nbgrader's own type refuses a raw cell.
        fields = [type_coerce(table.c[column], NullType) for column in ("id", *columns)]
        cell = table if kind == SOURCE else NB.base_cell
        query = select(
            NB.notebook.c.name, literal("") if kind == NOTEBOOK else cell.c.name, *fields
        )
        query = query.where(NB.notebook.c.assignment_id == lab_id(lab))
        if kind != NOTEBOOK:
            query = query.where(cell.c.notebook_id == NB.notebook.c.id, cell.c.id == table.c.id)
        for notebook, name, part_id, *values in sql.run(query):
            ids[kind, notebook, name] = part_id
            parts[kind, notebook, name] = tuple(values)
    return ids, parts


def assignment_id(sql: Sql, lab: str) -> str | None:
    return sql.run(select(lab_id(lab))).scalar()


def update(sql: Sql, lab: Lab, course_id: str) -> None:
    sql.run(NB.course.insert().prefix_with("OR IGNORE"), {"id": course_id})
    assignment = {"id": row_id(lab.name), "name": lab.name, "course_id": course_id}
    sql.run(NB.assignment.insert().prefix_with("OR IGNORE"), assignment)
    (ids, old), new = stored(sql, lab.name), wanted(lab)
    removed = old.keys() - new.keys()
    _set_aside(sql, lab.name, removed)
    for part in removed:
        _remove(sql, part[0], ids[part])
    for part, values in new.items():
        kind, notebook, name = part
        table, *columns = _TABLES[kind]
        row = dict(zip(columns, values, strict=True))
        if part not in old:
            ids[part] = row["id"] = row_id(lab.name, *part)
            owner = {"name": name, "notebook_id": ids[NOTEBOOK, notebook, ""]}
            if kind == NOTEBOOK:
                row |= {"name": notebook, "assignment_id": assignment_id(sql, lab.name)}
            elif kind == SOURCE:
                row |= owner
            else:
                sql.run(NB.base_cell.insert(), {"id": ids[part], "type": kind, **owner})
            sql.run(table.insert(), row)
        elif values != old[part]:
            sql.run(table.update().filter_by(id=ids[part]).values(row))
    if any(kind != SOURCE for kind, _, _ in old.keys() ^ new.keys()):
        # Students' rows follow when they are graded again, even if the lab is first changed back.
        sql.execute("UPDATE skewgrade_result SET stamp = '' WHERE lab = ?", (lab.name,))


def _parts(cell: MasterCell) -> Iterator[tuple[str, tuple[Any, ...]]]:
    for kind in KINDS[cell.role]:
        yield (
            kind,
            () if kind == SOLUTION else (cell.points, cell.cell_type.replace("raw", "markdown")),
        )
    # Plain `nbgrader autograde` restores hidden tests from here, so they must be in it.
    source = cell.source if cell.is_students else cell.solution
    node = nbformat.from_dict(
        {"cell_type": cell.cell_type, "source": source, "metadata": cell.metadata}
    )
    if cell.grade_id and cell.cell_type != "raw" and (KINDS[cell.role] or utils.is_locked(node)):
        yield SOURCE, (cell.cell_type, utils.is_locked(node), source, utils.compute_checksum(node))


def _set_aside(sql: Sql, lab: str, removed: set[Part]) -> None:
    slots = {
        ((notebook, name), column)
        for kind, notebook, name in removed
        for column in COLUMNS.get(kind, ())
    }
    for student, found in bulk.read(sql, lab).items() if slots else ():
        sql.executemany(
            "INSERT OR REPLACE INTO skewgrade_set_aside VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (lab, student, *place, column, found.digests.get(place, UNKNOWN), value)
                for (place, column), value in found.by_hand.items()
                if (place, column) in slots
            ],
        )


def _remove(sql: Sql, kind: str, part_id: str) -> None:
    links = [(_TABLES[kind][0], "id")]
    if kind == NOTEBOOK:
        links += [(NB.submitted_notebook, "notebook_id")]
    elif kind != SOURCE:
        links += [(NB.base_cell, "id"), (NB.grade, "cell_id"), (NB.comment, "cell_id")]
    for table, column in links:
        sql.run(table.delete().where(table.c[column] == part_id))
