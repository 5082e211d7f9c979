"""How much of real text the masking of secrets changes: `python -m benchmarks.masking TRANSCRIPTS... [--show]`.

It counts each distinct prompt, shell command and written text once. `--show` prints the words before each mask, and
never the masked value, so that a reader can tell which masks hid ordinary text.
"""

import sys
from pathlib import Path

from frozen.events import Call, Prompt
from joins.clients.scan import find_transcripts, read_transcript
from judging.secrets import MASK, masked


def texts_by_kind(folders: list[Path]) -> dict[str, set[str]]:
    texts: dict[str, set[str]] = {"typed prompts": set(), "shell commands": set(), "texts written or read": set()}
    for path in find_transcripts(folders):
        for event in read_transcript(path, detail=True).events:
            if isinstance(event, Prompt) and event.by_person:
                texts["typed prompts"].add(event.text)
            elif isinstance(event, Call) and event.command:
                texts["shell commands"].add(event.command)
            elif isinstance(event, Call) and event.text:
                texts["texts written or read"].add(event.text)
    return texts


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:] if argument != "--show"]
    for kind, texts in texts_by_kind(folders).items():
        changed = {text: safe for text in sorted(texts) if (safe := masked(text)) != text}
        hidden = sum(len(text) - len(safe.replace(MASK, "")) for text, safe in changed.items())
        print(f"{kind}: {len(changed):,} of {len(texts):,} changed; {hidden:,} of {sum(map(len, texts)):,} characters")
        for safe in changed.values() if "--show" in sys.argv else ():
            for before in safe.split(MASK)[:-1]:
                print(f"    {before[-50:]!r}")


if __name__ == "__main__":
    main()
