"""Running untrusted cells, confined.

    store -> pool or cluster -> supervisor -> launcher  |  worker

Only `worker` runs in a student's process, and only `weka` knows of Weka and Java.
"""
