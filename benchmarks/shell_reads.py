"""The shell reads that a census counts in real transcripts, against the text of the project's own files.

python -m benchmarks.shell_reads GIT_DIR TRANSCRIPTS

The check shares no logic with the shell parser: it looks in each command's output for lines that the file had in any
commit. It prints every disagreement that is not plainly a search or a diff, for a reader to judge.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from frozen.events import Call
from joins.clients.scan import find_transcripts, read_transcript
from joins.outcomes.opens import shown_in
from joins.paths import Glob, matches, normalise

SHORTEST_LINE = 15
LINES_TO_BE_SHOWN = 3
FILE_NAME = re.compile(r"[\w./~@-]+\.\w+")
LINE_NUMBER = re.compile(r"^\s*\d+[\t:-]")
SEARCH_OR_DIFF = re.compile(r"\b(?:rg|grep|diff)\b|git (?:-C \S+ )?(?:show|log)[^:]*$")


class Repository:
    def __init__(self, git_dir: str) -> None:
        self._git = ["git", f"--git-dir={git_dir}"]
        self._blobs: dict[str, set[str]] = {}
        self._lines: dict[str, set[str]] = {}
        for change in self._run("log", "--raw", "--no-abbrev", "--no-renames", "--format=").split("\n"):
            if change.startswith(":"):
                self._blobs.setdefault(change.split("\t")[1], set()).add(change.split()[3])

    def _run(self, *words: str, given: str = "") -> str:
        done = subprocess.run([*self._git, *words], input=given.encode(), capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    def file_at(self, path: str) -> str | None:
        """The longest ending of the path that the repository ever had."""
        segments = path.split("/")
        endings = ("/".join(segments[at:]) for at in range(len(segments)))
        return next((ending for ending in endings if ending in self._blobs), None)

    def lines(self, file: str) -> set[str]:
        if file not in self._lines:
            versions = self._run("cat-file", "--batch", given="\n".join(self._blobs[file]))
            self._lines[file] = {line for line in map(str.strip, versions.split("\n")) if len(line) >= SHORTEST_LINE}
        return self._lines[file]


def results_in(value: object) -> Iterator[tuple[str, object]]:
    """Every tool result at any depth of a row, with its call's id."""
    match value:
        case {"tool_use_id": str(call), "content": result} | {"call_id": str(call), "output": result}:
            yield call, result
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from results_in(item)


def commands_in(folder: Path) -> Iterator[tuple[Call, str]]:
    """Each shell call once, with its output."""
    taken: set[str] = set()
    for path in map(Path, find_transcripts([folder])):
        outputs: dict[str, object] = {}
        for line in path.read_bytes().split(b"\n"):
            try:
                outputs.update(results_in(json.loads(line)))
            except ValueError:
                continue
        for call in read_transcript(path).events:
            name = call.api_id.rpartition("/")[2] if isinstance(call, Call) and call.command else ""
            if isinstance(call, Call) and name not in taken and isinstance(output := outputs.get(name), str):
                taken.add(name)
                yield call, output


def main(git_dir: str, transcripts: str) -> None:
    repository, tally = Repository(git_dir), Counter[str]()
    for call, output in commands_in(Path(transcripts)):
        tally["commands"] += 1
        shown, command = shown_in(call), call.command or ""
        counted = {repository.file_at(path) for path in shown.paths if not isinstance(path, Glob)}
        named = {repository.file_at(normalise(name, call.cwd)) for name in FILE_NAME.findall(command)}
        printed = {LINE_NUMBER.sub("", line).strip() for line in output.split("\n")}
        for file in sorted(filter(None, counted | named)):
            shared = len(printed & repository.lines(file))
            if file in counted or any(isinstance(path, Glob) and matches(file, path) for path in shown.paths):
                kind = "counted, and its text is there" if shared else "counted, and its text is not there"
            elif shared < LINES_TO_BE_SHOWN:
                continue
            else:
                kind = "not counted: a search or a diff" if SEARCH_OR_DIFF.search(command) else "not counted: other"
            tally[kind] += 1
            if kind.endswith(("not there", "other")):
                print(f"{kind}: {file} in {command[:200]!r}")
    for kind, count in sorted(tally.items()):
        print(f"{count:6,} {kind}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
