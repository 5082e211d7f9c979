"""`census hook replay`, the whole command, on 10,000 and 100,000 synthetic prompts against 1,000 notes.

python -m benchmarks.replay [SMALLER SIZE]
"""

import os
import random
import sys
import tempfile
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from benchmarks.running import CENSUS, run
from tests.support.claude import START, Chat
from tests.support.judge_server import SPEC, JudgeServer

NOTES = 1000
PROMPTS_A_SESSION = 200
TARGET = 12


def main(smaller: int = 10_000) -> None:
    rng = random.Random(7)
    vocabulary = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(4, 9))) for _ in range(6000)]
    # Zipf's law, less the commonest words, which the matcher drops as function words.
    weights = list(accumulate(1 / rank for rank in range(50, 50 + len(vocabulary))))

    def some_words(count: int) -> str:
        return " ".join(rng.choices(vocabulary, cum_weights=weights, k=count))

    topics = {f"note{number}.md": (some_words(2), some_words(12)) for number in range(NOTES)}
    index, names = "".join(f"- [{title}]({name}): {about}\n" for name, (title, about) in topics.items()), list(topics)
    needs: dict[str, list[str]] = {}
    server = JudgeServer()
    server.remember = False
    server.decide = lambda row: {"relevant": needs[row["prompt"]]}
    before = None
    for size in (smaller, 10 * smaller):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            (home / "MEMORY.md").write_text(index)
            for session in range(size // PROMPTS_A_SESSION):
                chat = Chat(f"s{session}", START + timedelta(hours=session))
                for at in range(PROMPTS_A_SESSION):
                    needed = rng.sample(names, at % 2)
                    prompt = " ".join([some_words(30), *(topics[name][0] for name in needed)])
                    needs[prompt] = needed
                    chat.prompt(prompt)
                    if not at:
                        chat.attach(
                            "instructions", files=[{"path": "/m/MEMORY.md", "type": "AutoMem", "content": index}]
                        )
                    chat.say()
                chat.save(home / "transcripts")
            (home / "study.toml").write_text("[judge]\nbatch_size = 200\n")
            run([*CENSUS, "freeze", "--catalogue", "--transcripts", "transcripts"], home)
            run([*CENSUS, "judge", "--judge", SPEC, "--base-url", server.url], home)
            start = os.times()
            cost = run([*CENSUS, "hook", "replay", "--index", "MEMORY.md", "--min-score", 1.8], home)
            cpu = sum(os.times()[2:4]) - sum(start[2:4])
        ratio = (
            f"; {cost.seconds / before[0]:.1f} and {cpu / before[1]:.1f} times the last (target at most {TARGET})"
            if before
            else ""
        )
        print(
            f"{size:,} prompts, two settings: {cost.seconds:.1f} s, {cpu:.1f} s of CPU, {cost.megabytes:.0f} MB{ratio}"
        )
        before = cost.seconds, cpu
    server.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
