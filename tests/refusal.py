"""A machine that cannot confine."""

import errno

import pyseccomp


def without_landlock():
    """As a `preexec_fn`, makes the kernel tell a command that it has no Landlock."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()
