"""From a submission to its marks and hints.

    grade_submission -> grade_notebook -> jobs -> (sandbox) -> marks, hints -> retries, doubts

`answer_key` and `proof` run the instructor's solution the same way. Tests are always today's, but
`release_settings` and `earlier_release` allow for the release that the student had.
"""
