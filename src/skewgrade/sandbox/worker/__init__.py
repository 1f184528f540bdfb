"""What runs in a student's process. It imports nothing that holds an answer.

`forkserver` loads the libraries and forks a process for each notebook. That enters `confine`, and
then its `session` runs the steps that it is sent, in a `shell`.
"""
