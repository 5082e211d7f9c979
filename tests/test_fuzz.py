"""Seeded mutations of good input. A parser may refuse one, and may not crash. `make stress` runs many more."""

import json
import os
import random
from contextlib import suppress

import pytest

from census import InputError
from census.inputs.label_files import read_labels
from census.inputs.logs.reader import read_log
from census.inputs.logs.settings import LogSettings
from census.protocol.file import parse_protocol
from frozen.events import Transcript
from frozen.firings import Firing, identify
from frozen.records import decode, encode
from joins.clients.scan import read_transcript
from joins.outcomes.firings import Rules, outcomes
from joins.outcomes.rebuild import rebuild
from joins.sessions.kept import keep
from joins.sessions.timelines import timelines
from judging.blind import BlindRow
from judging.judges.interface import RawReply
from judging.questions import BUILT_IN
from judging.replies import Rejected, choices
from tests.support.claude import Chat
from tests.support.shell import shown_files

ROUNDS = int(os.environ.get("CENSUS_TEST_MUTATIONS", "400"))
PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\"'\\{}[](),;|&<>$`*=#-\xff\xc3"),
    *(b"\\ud800", b"\\u0000", b"\xe2\x80\xa8", b"1e999", b"9" * 30, b"null", b"[" * 40, b"<<EOF\n", b"../"),
]
VALUES = [
    None,
    True,
    -1,
    1e300,
    10**30,
    "",
    "\ud800",
    "0001-01-01T00:00:00+23:00",
    "9999-12-31T23:59:59-23:00",
    [],
    [None],
    [[]],
    {},
    {"type": "text"},
]


def of_bytes(rng, data):
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        added = rng.choice([b"", rng.choice(PIECES), data[other : other + rng.randrange(80)]])
        data = data[:at] + added + data[at + rng.choice([0, 0, 1, 20]) :]
    return data


def of_values(rng, value):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        value = value.copy()
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del value[key]
        else:
            value[key] = of_values(rng, value[key])
        return value
    return rng.choice(VALUES)


def mutations(seeds):
    """A seed is bytes, or a list of JSON rows, whose values are mutated as well as their bytes."""
    for number in range(ROUNDS):
        rng = random.Random(number)
        seed = rng.choice(seeds)
        if isinstance(seed, bytes):
            yield of_bytes(rng, seed)
        else:
            rows = [of_values(rng, row) if rng.random() < 1.5 / len(seed) else row for row in seed]
            data = "".join(json.dumps(row) + "\n" for row in rows).encode()
            yield of_bytes(rng, data) if rng.random() < 0.4 else data


def test_logs():
    sheet = b'id;time;session;prompt;notes\r\n1;13/04/2026 10:00:01;s;"a\r\nb";a.md|b.md\r\n2;1776000000;s;c;c.md\r\n'
    read = 0
    for data in mutations([Chat().fire("a", "a.md").fire("b", "b.md", "c.md").log, sheet]):
        with suppress(InputError):
            log = read_log(data, "log", LogSettings(), "Europe/Madrid", skip_bad=len(data) % 2)
            assert log.tally.firings == len(log.firings) == len({one.id for one in log.firings})
            read += 1
    assert read


def test_transcripts(tmp_path):
    chat = Chat().fire("go", "a.md").read("/work/a.md").shell("cat *.md").attach("queued_command", prompt="more")
    chat.attach("file", filename="a.md").call("Write", {"file_path": "x", "content": "y"}).add(
        "system", content="x"
    ).say()
    chat.rows[-1]["message"]["usage"] = {"input_tokens": 1}
    item = {"type": "CommandExecution", "command": ["bash", "-c", "cat a.md"], "cwd": "file:///w", "exit_code": 0}
    payloads = {
        "session_meta": {"id": "s"},
        "event_msg": {"type": "item_completed", "item": item},
        "token_usage_record": {"usage": {"input_tokens": 1}},
    }
    codex = [{"timestamp": "2026-03-02T09:00:05Z", "type": kind, "payload": one} for kind, one in payloads.items()]
    firings = identify([Firing("s", 1772442001200, "go", ("a.md",))])
    for data in mutations([chat.rows, chat.rows, codex]):
        (tmp_path / "s.jsonl").write_bytes(data)
        found = read_transcript(tmp_path / "s.jsonl", detail=len(data) % 2)
        assert decode(encode(found), Transcript, "again") == found
        sessions = timelines([found])
        assert len(list(outcomes(firings, sessions, Rules(), {}))) == 1
        assert all(firing.notes for firing in rebuild(sessions, None).firings)
        assert keep([found])


@pytest.mark.parametrize("powershell", [False, True])
def test_shell_commands(powershell):
    seeds = [
        b'cd "a b" && for f in {x,y}.md; do cat "$f" | head -n 5 2>/dev/null; done; '
        b'echo "$(sed -n 1p z.md)" <<EOF\nx\nEOF',
        b"Set-Location C:\\n; (Get-Content -Path 'a.md', b.md)[0..3] | Select-Object -First 2; cmd /c type c.md",
    ]
    for data in mutations(seeds):
        assert all(shown_files(data.decode(errors="replace"), "/work", powershell=powershell))


def test_label_files():
    for data in mutations([b'id,relevant,relevant_notes\na,s\xc3\xad,"a.md; b.md"\nb,0,\nc,,\n']):
        with suppress(InputError):
            keys = [row.key for row in read_labels(data, "labels")]
            assert all(keys) and len(set(keys)) == len(keys)


def test_replies():
    rows = [BlindRow("x", "p", ("a.md", "b.md"), work="I did"), BlindRow("y", "p", ("c.md",), work="")]
    verdicts = [{"row": "x", "reason": "r", "relevant": ["b.md"], "answer": "followed", "quote": "did"}]
    verdicts.append({"row": "y", "reason": "r", "relevant": [], "answer": "cannot tell", "quote": ""})
    for number, data in enumerate(mutations([[{"verdicts": verdicts}]])):
        question = BUILT_IN["applied" if number % 2 else "relevance"]
        with suppress(Rejected):
            found = choices(RawReply(data.decode(errors="replace")), rows, question)
            assert len(found) == 2 and found[1].answer != "followed" and set(found[1].notes) <= {0}
            assert encode(found)


def test_protocols():
    seed = (
        b"seed = 7\ntimezone = 'UTC'\n[windows]\na = { from = 2026-01-01, to = 2026-02-01T10:00:00 }\n"
        b"[join]\nhorizon = 5\n"
        b"[questions.q]\ntext = 't'\nanswers = ['a', 'b']\napplies_when = 'human and not opened'\n"
        b"[privacy]\npaths = ['a(b)']\n[[claim]]\nestimate = 'opened'\nabove = 0.1\n"
    )
    for data in mutations([seed]):
        with suppress(InputError):
            assert encode(parse_protocol(data, "study.toml").design)
