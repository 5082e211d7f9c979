"""A scratch git repository whose commits have chosen dates."""

import os
import subprocess


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch", "main")

    def git(self, *arguments, seconds=0):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{int(seconds)} +0000")
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        subprocess.run(command, cwd=self.folder, env=os.environ | dates, check=True, capture_output=True)

    def commit(self, seconds, files):
        """`files` gives each path's text, or None to delete it."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text, encoding="utf-8")
        self.git("add", "--all")
        self.git("commit", "-m", "change", seconds=seconds)


def write_files(folder, files, seconds=86_400):
    """`files` gives each path's text or bytes. By default they are dated before every session of the tests."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        os.utime(folder / name, (seconds, seconds))
    return folder
