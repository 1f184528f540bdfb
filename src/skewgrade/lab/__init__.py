"""Reading a lab from `source/`, and making its release.

`secrets` takes the solutions, hidden tests, model answers and mark schemes from the source, and
searches for them. `lesson_leaks` searches a lab's notebooks, and `lab_files` the files beside them.
"""
