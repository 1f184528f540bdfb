"""What people read after grading: feedback, the notebook for formgrader, and the report.

`marking` is the page on which they give marks: server -> session -> actions, and the views.
"""
