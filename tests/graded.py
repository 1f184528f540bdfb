"""Graded work and results made by hand, for the stages that come after the judge."""

import base64
import io

from PIL import Image

from skewgrade.core.model import (
    Graded,
    GradedWork,
    Mark,
    RecordedMark,
    Result,
    Role,
    Status,
    Student,
    Work,
    WorkCell,
)


def png(width=8):
    file = io.BytesIO()
    Image.new("RGB", (width, 8), "navy").save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def shown(data, **metadata):
    return {"output_type": "display_data", "data": data, "metadata": metadata}


def graded(lab, student="s01", answers=None, own=(), outputs=None, marks=None, **fields):
    """`answers` and `outputs` go by cell id, `marks` by grade id. Tests pass unless told."""
    notebooks = []
    for master in lab.notebooks:
        cells = [
            WorkCell(cell.id, cell.cell_type, (answers or {}).get(cell.id, cell.source), cell)
            for cell in master.cells
        ]
        given = {
            cell.grade_id: (marks or {}).get(
                cell.grade_id, Mark(cell.points if cell.role is Role.TEST else None)
            )
            for cell in master.cells
            if cell.is_graded
        }
        notebooks.append(GradedWork(Work(master, (*cells, *own)), outputs or {}, given))
    usual = {"status": Status.GRADED, "notes": (), "timestamp": None, "stamp": "stamp"}
    fields = usual | fields
    return Graded(
        student, notebooks=tuple(notebooks) if fields["status"].has_score else (), **fields
    )


def result(lab, work, manual=None, **fields):
    """What the gradebook would say of `work`, with people's marks by grade id."""
    automatic = {key: mark for notebook in work.notebooks for key, mark in notebook.marks.items()}
    marks = tuple(
        RecordedMark(
            master.name,
            cell.grade_id,
            cell.role,
            cell.points,
            automatic.get(cell.grade_id, Mark(None)),
            (manual or {}).get(cell.grade_id),
        )
        for master in lab.notebooks
        for cell in master.cells
        if cell.is_graded
    )
    usual = {"student": Student(work.student), "stamp": work.stamp, "timestamp": work.timestamp}
    usual["students_notes"] = work.notes
    total = sum(mark.points for mark in marks)
    return Result(
        status=work.status, notes=work.notes, max_score=total, marks=marks, **usual | fields
    )
