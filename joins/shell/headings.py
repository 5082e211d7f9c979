"""Where a command names each file before it prints it, those headings say which files of a pattern were shown."""

import re
from itertools import pairwise

from frozen.events import Output
from joins.paths import Glob, matches, normalise
from joins.shell.state import FileRead

_FILE_NAME = re.compile(r"[\w./~-]+\.\w+")


def announced_files(reading: FileRead, output: Output, command: str) -> list[str]:
    """The files of the pattern whose name stands in the output with text after it, as in `==> a.md <==`."""
    if not isinstance(reading.path, Glob):
        return []
    folder = reading.path.rpartition("/")[0]
    files = []
    for heading, following in pairwise(output.parts):
        if isinstance(heading, str) and isinstance(following, int):
            # A name that the command spells out is not one that the pattern gave.
            for name in (name for name in _FILE_NAME.findall(heading) if name not in command):
                # A heading may give only the last part of the path.
                places = [normalise(name, reading.cwd), *([] if "*" in folder else [normalise(name, folder)])]
                files += [path for path in places if matches(path, reading.path)][:1]
    return files
