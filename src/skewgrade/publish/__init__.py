"""The proof that what students get holds no solution, hidden test, model answer or mark scheme.

`secrets` takes those from the source and searches for them, in the `texts` that bytes can be read
as. `lesson` searches a lab's notebooks, `markers` and all, and `lab_files` the files beside them.
"""
