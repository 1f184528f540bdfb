"""A lab's master copy: reading it from `source/`, proving it and releasing it."""
