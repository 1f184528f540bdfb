"""Making nbgrader's rows for a lab's notebooks and cells match the lab."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

import nbformat
from nbgrader import utils

from skewgrade.core.model import Lab, MasterCell, Role
from skewgrade.gradebook import rows
from skewgrade.gradebook.database import row_id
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
    NOTEBOOK: ("notebook", "kernelspec"),
    SOURCE: ("source_cell", "cell_type", "locked", "source", "checksum"),
    GRADE: ("grade_cells", "max_score", "cell_type"),
    TASK: ("task_cells", "max_score", "cell_type"),
    SOLUTION: ("solution_cells",),
}

Part = tuple[str, str, str]
"""A kind of row, a notebook's name, and a grade id unless the row is the notebook's own."""


def wanted(lab: Lab) -> dict[Part, tuple[Any, ...]]:
    parts: dict[Part, tuple[Any, ...]] = {}
    for master in lab.notebooks:
        parts[NOTEBOOK, master.name, ""] = (json.dumps(master.metadata.get("kernelspec", {})),)
        for cell in master.cells:
            for kind, values in _parts(cell):
                parts[kind, master.name, str(cell.grade_id)] = values
    return parts


def stored(
    sql: sqlite3.Connection, lab: str
) -> tuple[dict[Part, str], dict[Part, tuple[Any, ...]]]:
    """The id of each part that the gradebook has, and its values."""
    ids, parts = {}, {}
    for kind, (table, *columns) in _TABLES.items():
        named = {NOTEBOOK: None, SOURCE: table}.get(kind, "base_cell")
        query = f"""SELECT n.name, {"c.name" if named else "''"},
            {", ".join(f"x.{column}" for column in ("id", *columns))}
            FROM assignment a JOIN notebook n ON n.assignment_id = a.id
            {f"JOIN {named} c ON c.notebook_id = n.id" if named else ""}
            JOIN {table} x ON x.id = {"c" if named else "n"}.id WHERE a.name = ?"""
        for notebook, name, part_id, *values in sql.execute(query, (lab,)):
            ids[kind, notebook, name] = part_id
            parts[kind, notebook, name] = tuple(values)
    return ids, parts


def assignment_id(sql: sqlite3.Connection, lab: str) -> str | None:
    found = sql.execute("SELECT id FROM assignment WHERE name = ?", (lab,)).fetchone()
    return str(found[0]) if found else None


def update(sql: sqlite3.Connection, lab: Lab, course_id: str) -> None:
    sql.execute("INSERT OR IGNORE INTO course (id) VALUES (?)", (course_id,))
    sql.execute(
        "INSERT OR IGNORE INTO assignment (id, name, course_id) VALUES (?, ?, ?)",
        (row_id(lab.name), lab.name, course_id),
    )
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
                _insert(sql, "base_cell", {"id": ids[part], "type": kind, **owner})
            _insert(sql, table, row)
        elif values != old[part]:
            changes = ", ".join(f"{column} = ?" for column in columns)
            sql.execute(f"UPDATE {table} SET {changes} WHERE id = ?", (*values, ids[part]))
    if any(kind != SOURCE for kind, _, _ in old.keys() ^ new.keys()):
        # Students' rows follow when they are graded again, even if the lab is first changed back.
        sql.execute("UPDATE skewgrade_result SET stamp = '' WHERE lab = ?", (lab.name,))


def _parts(cell: MasterCell) -> Iterator[tuple[str, tuple[Any, ...]]]:
    for kind in KINDS[cell.role]:
        yield kind, () if kind == SOLUTION else (cell.points, cell.cell_type)
    # Plain `nbgrader autograde` restores hidden tests from here, so they must be in it.
    source = cell.source if cell.is_students else cell.solution
    node = nbformat.from_dict(
        {"cell_type": cell.cell_type, "source": source, "metadata": cell.metadata}
    )
    if cell.grade_id and cell.cell_type != "raw" and (KINDS[cell.role] or utils.is_locked(node)):
        yield SOURCE, (cell.cell_type, utils.is_locked(node), source, utils.compute_checksum(node))


def _set_aside(sql: sqlite3.Connection, lab: str, removed: set[Part]) -> None:
    slots = {
        ((notebook, name), column)
        for kind, notebook, name in removed
        for column in COLUMNS.get(kind, ())
    }
    for student, found in rows.read(sql, lab).items() if slots else ():
        sql.executemany(
            "INSERT OR REPLACE INTO skewgrade_set_aside VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (lab, student, *place, column, found.digests.get(place, UNKNOWN), value)
                for (place, column), value in found.by_hand.items()
                if (place, column) in slots
            ],
        )


def _remove(sql: sqlite3.Connection, kind: str, part_id: str) -> None:
    links = [(_TABLES[kind][0], "id")]
    if kind == NOTEBOOK:
        links += [("submitted_notebook", "notebook_id")]
    elif kind != SOURCE:
        links += [("base_cell", "id"), ("grade", "cell_id"), ("comment", "cell_id")]
    for table, column in links:
        sql.execute(f"DELETE FROM {table} WHERE {column} = ?", (part_id,))


def _insert(sql: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    places = ", ".join("?" * len(row))
    sql.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})", [*row.values()])
