import gzip
import json

import pytest

from frozen.errors import InputError
from frozen.events import Call, Prompt
from joins.clients import lines, scan
from joins.clients.scan import find_transcripts, read_transcript, read_transcripts
from joins.outcomes.names import named_notes
from joins.sessions.kept import keep
from tests.support.claude import Chat, write_lines
from tests.support.studies import caveats, frozen_from, new_study


def chat():
    return Chat().fire("go\u2028on", "a.md").say("filler").read("/work/a.md", output="OUTPUT")


def scanned(tmp_path, spoil):
    rows = [json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in chat().rows]
    (tmp_path / "s.jsonl").write_bytes(b"".join(spoil(rows)))
    return read_transcript(tmp_path / "s.jsonl")


def in_output(replacement):
    return lambda rows: [row.replace(b"OUTPUT", replacement) for row in rows]


@pytest.mark.parametrize(
    ("spoil", "damage"),
    [
        (lambda r: [b"\xef\xbb\xbf", *(row.replace(b"\n", b"\r\n\r\n") for row in r)], {}),
        (lambda r: [*r[:-1], r[-1].rstrip()], {}),
        (in_output(b"x" * 15_000_000), {}),
        (lambda r: [*r[:2], r[2][:90] + b"\n", *r[3:]], {"torn line": 1}),
        (lambda r: [*r[:2], r[2][:-30], *r[3:]], {"torn line": 1, "fused line": 1}),
        (lambda r: [*r[:2], r[2].rstrip(), *r[3:]], {"fused line": 1}),
        (lambda r: [*r[:3], b"\0" * 5000, *r[3:]], {"NUL run": 1}),
        (in_output(b"caf\xe9"), {"invalid UTF-8": 1}),
        (in_output(rb"\ud83d"), {"lone surrogate": 1}),
        (lambda r: [*r, b'{"type":"assistant","message":7}\n', b"[1]\n"], {"misshapen row": 1, "torn line": 1}),
    ],
)
def test_damage_is_counted_and_the_read_after_it_is_still_found(tmp_path, spoil, damage):
    found = scanned(tmp_path, spoil)
    assert found.damage == damage
    assert [(one.path, one.ok) for one in found.events if isinstance(one, Call)] == [("/work/a.md", True)]
    assert [one.text for one in found.events if isinstance(one, Prompt)] == ["go\u2028on"]


def test_unknown_rows_are_counted_whatever_their_shape(tmp_path):
    found = scanned(tmp_path, lambda rows: [b'{"type":"novel","message":[1],"timestamp":3}\n', *rows])
    assert (found.unknown_rows, found.damage) == ({"novel": 1}, {})


def test_damage_reaches_the_report(tmp_path):
    session = Chat().fire("go", "a.md").say()
    with session.save(tmp_path / "t").open("ab") as file:
        file.write(b'{"type":"user","mess')
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "log.jsonl", session.log), tmp_path / "t")
    said = caveats(study.report())
    assert "1 firing" in said["damaged"]
    assert "(torn line): 1" in said["input:snapshot-1"]


@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: text.replace('"tool_use"', '"invocation"'),
        lambda text: text.replace('"file_path"', '"target"'),
        lambda text: text.replace('"assistant"', '"model"'),
        lambda text: text.replace('"sessionId"', '"thread"'),
        lambda text: text.replace('"content"', '"parts"'),
        lambda text: text.replace('"tool_use_id"', '"call"'),
    ],
)
def test_a_format_that_is_not_recognised_is_no_session_without_reads(tmp_path, reshape):
    session = chat()
    session.rows = json.loads(reshape(json.dumps(session.rows)))
    study = frozen_from(tmp_path, session)
    study.join()
    assert study.export()[0].opened_notes is None


def test_a_line_past_the_limit_is_refused_with_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 1 << 20)
    with pytest.raises(InputError, match="line 5, is longer than the limit of 1 MB"):
        scanned(tmp_path, in_output(b"x" * (2 << 20)))


def test_nesting_within_the_limit_is_read_and_far_past_it_is_refused(tmp_path):
    def nested(depth):
        return lambda rows: [*rows, b'{"type":"summary","x":' + b"[" * depth + b"]" * depth + b"}\n"]

    assert scanned(tmp_path, nested(lines.MAX_NESTING)).damage == {}
    with pytest.raises(InputError, match="line 6, is nested past the limit"):
        scanned(tmp_path, nested(500_000))


def test_several_processes_and_gzip_give_the_same_events(tmp_path, monkeypatch):
    paths = [Chat(f"s{n}").fire("go", "a.md").read("/work/a.md").save(tmp_path) for n in range(5)]
    alone = [read_transcript(path) for path in paths]
    monkeypatch.setattr(scan, "_WORTH_A_POOL", 0)
    assert list(read_transcripts(find_transcripts([tmp_path, paths[0]]))) == alone
    (tmp_path / "s0.jsonl.gz").write_bytes(gzip.compress(paths[0].read_bytes()))
    assert read_transcript(tmp_path / "s0.jsonl.gz").events == alone[0].events


def test_kept_opens_hold_what_a_command_showed_before_it_could_no_longer_be_followed(tmp_path):
    session = Chat().fire("go", "a.md").shell("cat a.md\nselect x in a b; do break; done").say()
    (tmp_path / "kept.jsonl").write_bytes(keep([read_transcript(session.save(tmp_path))]))
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "log.jsonl", session.log), tmp_path / "kept.jsonl")
    study.join()
    assert [row.opened_notes for row in study.export()] == [["a.md"]]


def test_kept_opens_hold_no_text_and_give_the_same_outcomes(tmp_path):
    session = Chat().fire("secret prompt", "n/a.md", "n/b.md", "m/c.md").shell("echo secret; cat n/a.md m/*.md")
    kept = keep([read_transcript(session.save(tmp_path))])
    assert b"secret" not in kept
    (tmp_path / "kept.jsonl").write_bytes(kept)
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "log.jsonl", session.log), tmp_path / "kept.jsonl")
    study.join()
    assert [(row.opened_notes, row.delivered) for row in study.export()] == [(["n/a.md", "m/c.md"], True)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Notes:\n- notes/a.md\n* b.md: unlike README.md", ("notes/a.md", "b.md")),
        ("- C:/Users/Ana Paz/memory/año.md — margen", ("C:/Users/Ana Paz/memory/año.md",)),
        ("Read: /Users/a/My Project/a.md, then /b.md or c/d.md", ("/Users/a/My Project/a.md", "/b.md", "c/d.md")),
        ("1. [Title.md](notes/a.md)", ("notes/a.md",)),
        ("See a.md, `b.md` and c.md.bak.", ("a.md", "b.md")),
    ],
)
def test_names_in_a_hooks_text(text, names):
    assert named_notes(text) == names


def test_firings_are_rebuilt_from_both_layouts_with_slash_commands_as_typed(tmp_path):
    old = Chat("old", version="1.0.128").prompt("first")
    old.prompt("<user-prompt-submit-hook>- a.md</user-prompt-submit-hook>").say()
    new = Chat("new").wait(hours=1).prompt("<command-name>/tidy</command-name><command-args>the desk</command-args>")
    new.prompt("The expansion.", isMeta=True).attach("hook_success", content="- b.md").attach(
        "hook_success", content="noon"
    )
    rows = frozen_from(tmp_path, old, new, log=False).export()
    assert [(row.prompt, row.notes) for row in rows] == [("first", ["a.md"]), ("/tidy the desk", ["b.md"])]


def test_a_pattern_finds_other_names(tmp_path):
    session = Chat().prompt("go").attach("hook_success", content="rule: ABC-1; rule: ABC-2")
    study = frozen_from(tmp_path, session, protocol="[log]\nnote_pattern = 'rule: ([\\w-]+)'", log=False)
    assert study.export()[0].notes == ["ABC-1", "ABC-2"]


def test_a_client_that_stored_no_hook_text_is_named_and_is_not_zero_firings(tmp_path):
    silent = Chat("gap", version="2.1.86").prompt("go").say()
    assert "2.1.86" in caveats(frozen_from(tmp_path, silent, chat(), log=False).report())["input:snapshot-1"]


def test_a_count_of_tokens_that_is_no_number_is_zero(tmp_path):
    session = Chat().say()
    session.rows[0]["message"]["usage"] = {"input_tokens": True, "output_tokens": 5}
    (reply,) = next(read_transcripts([session.save(tmp_path)], detail=True)).events
    assert (reply.tokens.input, reply.tokens.output) == (0, 5)


def test_hook_output_whose_prompt_is_lost_is_counted_and_joins_no_earlier_prompt(tmp_path):
    session = Chat().fire("one", "a.md").say().fire("two", "b.md").say()
    del session.rows[3]
    study = frozen_from(tmp_path, session, log=False)
    assert [row.notes for row in study.export()] == [["a.md"]]
    assert "not in the transcript: 1" in caveats(study.report())["input:snapshot-1"]
