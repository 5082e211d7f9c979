"""A second process for the searches that might run away. Nothing can stop `re` promptly from inside a process.

The worker sets its own deadline before each search and dies at it, so it never outlives a parent that is killed.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
from _thread import allocate_lock

from frozen.backtracking import Compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

    Answer = bool | list[str]

_START = "import sys; sys.path.append(sys.argv[1]); from frozen.pattern_worker import serve; serve()"
_lock = allocate_lock()
_workers: dict[int, Popen[bytes]] = {}
"""By the id of the process that started each, so that a fork does not share its parent's pipes."""


def answer(compiled: Compiled, method: str, text: str) -> Answer:
    if method == "findall":
        return [match[1 if match.re.groups else 0] or "" for match in compiled.regex.finditer(text)]
    return getattr(compiled.regex, method)(text) is not None


def answer_within(seconds: float, source: str, flags: int, method: str, text: str) -> tuple[Answer, float] | None:
    """The answer and the processor time that it took, or None if that would be more than `seconds`."""
    with _lock:
        worker = _workers.get(os.getpid()) or _start()
        assert worker.stdin and worker.stdout
        try:
            marshal.dump((seconds, source, flags, method, text), worker.stdin)
            worker.stdin.flush()
            reply: tuple[Answer, float] = marshal.load(worker.stdout)
        except BaseException as error:
            _stop()
            if isinstance(error, EOFError):
                return None
            raise
        return reply


def serve() -> None:
    from functools import cache

    compile_once = cache(Compiled)
    while True:
        try:
            seconds, source, flags, method, text = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        compiled = compile_once(source, flags, whether_only=method == "search")
        start = time.process_time()
        _die_after(seconds)
        result = answer(compiled, method, text)
        _die_after(0)
        marshal.dump((result, time.process_time() - start), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _die_after(seconds: float) -> None:
    """Zero cancels. Processor time is counted where the system can, so that a busy machine refuses no pattern."""
    if sys.platform != "win32":
        import signal

        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    else:
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)


def _start() -> Popen[bytes]:
    import atexit
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-I", "-S", "-c", _START, os.path.dirname(os.path.dirname(__file__))]
    _workers[os.getpid()] = worker = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    atexit.register(_stop)
    return worker


def _stop() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        worker.communicate()
