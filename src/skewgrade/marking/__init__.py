"""Marking written answers in a workbook: `workbook` writes it, and `merge` takes it back."""
