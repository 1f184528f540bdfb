"""Judging work against the release that its student had, when the lab has changed since.

Tests are always today's. `settings` finds the seed, folds and data set that a notebook was given,
`added` the exercises that it was not, and `earlier` the given code and files as they then were.
`examining` marks a notebook with all of these in mind.
"""
