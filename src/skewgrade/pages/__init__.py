"""What people read after grading: feedback, the notebook for formgrader, and the report."""
