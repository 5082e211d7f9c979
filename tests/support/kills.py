"""Run an action in a child process, which is killed outright at one of the points where it touches the disk."""

import multiprocessing
import os
import signal
import sys
from functools import partial

DISK = {"open", "write", "writelines", "truncate", "fsync", "replace", "unlink", "mkdir", "rmdir", "chmod", "flock"}


def _watched(action, kill_at, pipe):
    passed = 0

    def watch(frame, event, call):
        nonlocal passed
        if event in ("c_call", "c_return") and call.__name__ in DISK and "importlib" not in frame.f_code.co_filename:
            passed += 1
            if passed == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    action()
    sys.setprofile(None)
    pipe.send(passed)


def _after_imports(*given):
    import reports.estimates.compute
    import reports.files  # noqa: F401

    _watched(*given)


def in_a_child(action, kill_at=None):
    """Returns how many points the child passed, or None if it was killed.

    A forked child lacks the threads that polars started in this process, and would wait for them for ever. So an action
    that reports is given as a `partial`, and gets a fresh interpreter.
    """
    is_fresh = isinstance(action, partial)
    context = multiprocessing.get_context("spawn" if is_fresh else "fork")
    reading, writing = context.Pipe(duplex=False)
    child = context.Process(target=_after_imports if is_fresh else _watched, args=(action, kill_at, writing))
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), "the step failed"
    return None if child.exitcode else reading.recv()
