"""The command's memory and signals, and the tests that a build with sanitizers leaves out."""

import os
import resource
import signal
import subprocess
import sys

import pytest

IS_SANITIZED = os.environ.get("PENTAD_TEST_SMALL") == "1"

not_sanitized = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer keeps memory that was freed")
too_large_to_sanitize = pytest.mark.skipif(IS_SANITIZED, reason="too large for a sanitizer")


def hear_signals():
    """A preexec_fn. Whatever started the tests may have ignored or blocked some signals."""
    for name in "SIGINT", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU":
        signal.signal(signal.Signals[name], signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def cap_memory():
    """A preexec_fn, as `ulimit -v` for 1 GB. A sanitizer cannot start under it."""
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def peak_bytes(pentad, *args):
    """The command's resident memory, measured from a parent too small to set the mark itself.

    Of several ranks, it is the largest one's.
    """
    script = (
        "import ctypes, resource, subprocess, sys; "
        "ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); "  # PR_SET_THP_DISABLE: huge pages round it up.
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, *pentad.line(*args, "--quiet")]
    return 1024 * int(subprocess.check_output(command, cwd=pentad.folder))
