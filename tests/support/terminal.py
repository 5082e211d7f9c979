"""Runs `census` in a pseudo-terminal, and types an answer to each question as it comes."""

import os
import re
import select
import subprocess
import sys


def in_a_terminal(arguments, answers, cwd, env=None):
    """`answers` gives what to type after each question's words, in order. Returns the exit code and the screen."""
    import pty

    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "census", *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=cwd, env=env)
    os.close(theirs)
    screen, read_to, waiting = "", 0, list(answers.items())
    try:
        while select.select([ours], [], [], 60)[0] and (shown := os.read(ours, 65_536)):
            screen += shown.decode(errors="replace")
            if waiting and waiting[0][0] in screen[read_to:]:
                os.write(ours, f"{waiting.pop(0)[1]}\n".encode())
                read_to = len(screen)
        process.kill()
    except OSError:
        pass  # Linux ends a terminal's output so.
    finally:
        os.close(ours)
    assert not waiting, screen
    return process.wait(), " ".join(re.sub(r"\x1b\[[\d;?]*\w", "", screen).split())
