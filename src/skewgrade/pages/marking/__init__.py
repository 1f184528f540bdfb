"""The marking page: one question at a time, by rubric, for several markers at once.

    marking.js -> server -> session -> actions (what a marker does), views (what they then see)

The browser sends one request for each key that saves or moves, and shows the HTML that comes back.
"""
