"""Marking written answers in a workbook: `sheets` writes it, and `merge` takes it back."""
