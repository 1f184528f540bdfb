"""The system calls that students' code may make. Any other fails, newly invented ones included.

Left out on purpose: sockets (network and local services), `setsid` and `setpgid` (every process
stays in the group that is killed), setting a file's mode, owner, times or attributes (Landlock
does not cover them), tracing, mounts, namespaces, keys, `io_uring`, and memory that belongs to no
process.
"""

import errno
import fcntl
import os
import socket
import termios

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

_FILES = """
access chdir close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2 fadvise64
fchdir fdatasync fstat fstatfs fsync ftruncate getcwd getdents getdents64 link linkat lseek lstat
mkdir mkdirat newfstatat pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readlink
readlinkat readv rename renameat renameat2 rmdir sendfile stat statfs statx symlink symlinkat umask
unlink unlinkat write writev getxattr fgetxattr lgetxattr listxattr flistxattr llistxattr
"""
_MEMORY = "brk get_mempolicy madvise membarrier mincore mmap mprotect mremap msync munmap"
_PROCESSES = """
arch_prctl execve execveat exit exit_group fork futex futex_waitv get_robust_list getcpu getegid
geteuid getgid getgroups getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid
getrlimit getrusage getsid gettid getuid restart_syscall rseq sched_get_priority_max
sched_get_priority_min sched_getaffinity sched_getparam sched_getscheduler sched_yield
set_robust_list set_tid_address setrlimit sysinfo times uname vfork wait4 waitid
"""
_WAITING = """
alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl epoll_pwait
epoll_pwait2 epoll_wait eventfd eventfd2 getitimer getpeername getsockname getsockopt gettimeofday
nanosleep pause poll ppoll pselect6 recvfrom recvmsg rt_sigaction rt_sigpending rt_sigprocmask
rt_sigreturn rt_sigsuspend rt_sigtimedwait select sendto setitimer shutdown sigaltstack time
"""
# The C library falls back on an older call when it hears that one of these does not exist.
_ABSENT = "clone3 fallocate openat2 pidfd_open"
_NEW_NAMESPACE_OR_PARENT = 0x7E020000 | 0x8000
_PR_SET_NAME, _PR_GET_NAME = 15, 16
_LANDLOCK_TRUNCATE, LANDLOCK_SIGNALS = 3, 6


class Filter:
    def __init__(self, landlock_abi: int) -> None:
        self._rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))
        self._scoped = landlock_abi >= LANDLOCK_SIGNALS
        allow = self._allow
        for name in f"{_FILES} {_MEMORY} {_PROCESSES} {_WAITING}".split():
            allow(name)
        for name in _ABSENT.split():
            self._add(ERRNO(errno.ENOSYS), name)
        allow("clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0))
        allow("prlimit64", Arg(0, EQ, 0))
        # asyncio needs a pair. A stream pair, unlike a datagram pair, can reach nobody else.
        allow("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
        for option in (_PR_SET_NAME, _PR_GET_NAME):
            allow("prctl", Arg(0, EQ, option))
        for name in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
            allow("ioctl", Arg(1, EQ, getattr(termios, name)))
        # Not F_SETOWN or F_SETLEASE, which signal or stall another process.
        for name in (
            "DUPFD",
            "DUPFD_CLOEXEC",
            "GETFD",
            "SETFD",
            "GETFL",
            "SETFL",
            "GETLK",
            "SETLK",
        ):
            allow("fcntl", Arg(1, EQ, getattr(fcntl, f"F_{name}")))

        # What an older Landlock cannot hold is narrowed here.
        for name, flags in (("open", 1), ("openat", 2)):
            if landlock_abi >= _LANDLOCK_TRUNCATE:
                allow(name)
            else:
                allow(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
                for mode in (os.O_WRONLY, os.O_RDWR):
                    allow(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
        if landlock_abi >= _LANDLOCK_TRUNCATE:
            allow("truncate")
        if self._scoped:
            allow("kill")
            allow("tgkill")

    def load(self) -> None:
        if not self._scoped:
            self._allow("kill", Arg(0, EQ, os.getpid()))
            self._allow("tgkill", Arg(0, EQ, os.getpid()))
        self._rules.load()

    def _allow(self, name: str, *conditions: Arg) -> None:
        self._add(ALLOW, name, *conditions)

    def _add(self, action: int, name: str, *conditions: Arg) -> None:
        # An older libseccomp does not know the newest calls, which then stay forbidden.
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:
            self._rules.add_rule(action, name, *conditions)
