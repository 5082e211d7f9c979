import json
import random
import shutil
import subprocess

import pytest

from census import InputError
from census.population.union import unite
from frozen.firings import Firing
from tests.support.claude import Chat, write_lines
from tests.support.studies import WINDOWS, amend, caveats, chats, contents, counts, frozen_from, new_study, remote


def as_fscars(row):
    cut = {"trigger_match": row["prompt"][:60].replace("\n", " "), "recommended": row["notes"], "action": "injected"}
    return {"timestamp": row["time"], "event_id": row["id"], "session_id": row["session"], "notes": None, **cut}


def test_shuffled_orders_of_rows_files_and_snapshots_give_one_population_and_the_same_estimates(tmp_path, server):
    made, seen = chats(), set()
    rows = [row for group in made.values() for chat in group for row in chat.log]
    transcripts = [chat.save(tmp_path / "transcripts") for chat in made["late"]]
    for seed in range(6):
        rng, study = random.Random(seed), new_study(tmp_path / f"study-{seed}", WINDOWS)
        rng.shuffle(rows)
        rng.shuffle(transcripts)
        cut = rng.randrange(20, 50)
        parts = [rows[:cut], rows[cut - 10 : 70], rows[60:]]
        logs = [write_lines(tmp_path / f"{seed}-{n}.jsonl", part) for n, part in enumerate(parts)]
        freezes = [(logs[:2], transcripts[:5]), (logs[2:], transcripts[3:])]
        for sources in rng.sample(freezes, 2):
            study.freeze(*sources)
        study.judge(remote(server))
        results = study.report()
        seen.add(repr((study.export(), results.estimates, results.differences, results.reminders)))
    assert (len(seen), len(study.export()), results.accounting["repeated"]) == (1, 80, 20)


def test_exact_repeats_are_firings_of_their_own_and_keep_their_ids_as_the_log_grows(tmp_path):
    first, second = (row | {"id": None} for row in Chat().fire("a", "a.md").fire("b", "a.md").log)
    study = new_study(tmp_path / "study")
    assert study.freeze(write_lines(tmp_path / "log.jsonl", [first, first, second, second])).repeats == 2
    before = {row.id for row in study.export()}
    study.freeze(write_lines(tmp_path / "log.jsonl", [first, first, second, second, first]))
    after = {row.id for row in study.export()}
    assert (len(before), len(after), before < after, study.verify().ok) == (4, 5, True, True)


@pytest.mark.parametrize("sees", ["work", "note_texts"])
def test_a_row_with_no_evidence_is_not_asked_a_question_that_needs_it(tmp_path, server, sees):
    chat = Chat("a").fire("go", "a.md").read("/work/a.md", output="1\tRule a.").say()
    chat.log += Chat("gone").fire("go", "a.md").log
    protocol = f"[questions.mine]\ntext = 'Is it so?'\nsees = ['{sees}']\nanswers = ['yes', 'no']"
    study = frozen_from(tmp_path, chat, protocol=protocol, evidence=True)
    server.decide = lambda row: {"answer": "no", "quote": ""}
    judged = study.judge(remote(server), question="mine")
    assert (judged.verdicts, judged.unaskable) == (1, 1)


def test_the_same_input_is_frozen_once_and_a_snapshot_is_never_rewritten(frozen, tmp_path):
    before = contents(frozen.path)
    again = frozen.freeze(tmp_path / "log.jsonl", tmp_path / "transcripts", name="other")
    assert (again.new, again.name, again.firings) == (False, "snapshot-1", {"early": 20, "late": 60, None: 0})
    assert (again.sessions_matched, again.unknown) == (again.sessions // 2, {"no_transcript": 20})
    with pytest.raises(InputError, match="never rewritten"):
        frozen.freeze(tmp_path / "log.jsonl", name="snapshot-1")
    with pytest.raises(InputError, match="cannot name a snapshot"):
        frozen.freeze(tmp_path / "log.jsonl", name="../out")
    assert contents(frozen.path) == before


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_accepts_a_snapshot(frozen):
    done = subprocess.run(
        ["sha256sum", "-c", "SHA256SUMS"], cwd=frozen.path / "frozen/snapshot-1", capture_output=True, check=True
    )
    assert done.stdout.count(b": OK") == len(list((frozen.path / "frozen/snapshot-1").iterdir())) - 1


def test_a_skipped_or_torn_row_reaches_the_report(tmp_path):
    log = write_lines(tmp_path / "log.jsonl", Chat().fire("a", "a.md").fire("b").log)
    log.write_bytes(b"{broken\n" + log.read_bytes() + b'{"time": "20')
    study = new_study(tmp_path / "study")
    with pytest.raises(InputError, match="line 1"):
        study.freeze(log)
    study.freeze(log, skip_bad=True)
    found = {name: count for name, count in study.report().accounting.items() if count}
    assert found == {"logged": 4, "without_notes": 1, "skipped": 1, "torn": 1, "unjudged": 1}


def test_windows_and_markers_apply_afterwards_and_keep_the_verdicts(judged, server):
    amend(judged, 'machine_markers = ["About nothing"]\n[windows]\nlate = { from = 2026-04-01 }')
    judged.judge()
    results = judged.report()
    assert (server.requests, counts(results, "machine"), counts(results, "relevant")) == ([], (20, 60), (40, 40))
    assert results.accounting["outside"] == sum(row.window is None for row in judged.export()) == 20


def test_an_excluded_snapshot_is_left_out_and_said_to_be(frozen, tmp_path):
    frozen.freeze(write_lines(tmp_path / "more.jsonl", Chat().fire("a", "a.md").log), name="trial")
    amend(frozen, 'exclude = ["trial"]')
    results = frozen.report()
    assert (counts(results, "machine"), results.accounting["excluded"]) == ((6, 80), 1)
    assert "trial" in caveats(results)["excluded"]


def test_a_rebuilt_firing_yields_to_the_logged_one(tmp_path):
    chat = Chat().fire("logged", "notes/a.md").fire("not logged", "notes/b.md").say()
    chat.log = [chat.log[0] | {"notes": ["a.md"]}]
    frozen_from(tmp_path, chat, log=False)
    study = frozen_from(tmp_path, chat)
    assert [(row.source_id, row.notes) for row in study.export()] == [("s1", ["a.md"]), (None, ["notes/b.md"])]
    assert (study.report().accounting["superseded"], study.verify().ok) == (1, True)


def test_one_log_frozen_in_two_time_zones_is_called_out(tmp_path):
    rows = [row | {"time": row["time"][:19], "id": None} for row in Chat().fire("a", "a.md").fire("a", "a.md").log]
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "log.jsonl", rows[:1]))
    study.freeze(write_lines(tmp_path / "log.jsonl", rows))
    assert "lookalikes" not in caveats(study.report())
    amend(study, 'timezone = "Asia/Kolkata"')
    study.freeze(tmp_path / "log.jsonl")
    assert "Each counts twice" in caveats(study.report())["lookalikes"]


@pytest.fixture
def fscars(tmp_path):
    """Every prompt is past 60 characters, and only the late window's transcripts are there to complete them."""
    made = chats()
    for chat in (*made["early"], *made["late"]):
        for row in chat.log:
            longer = row["prompt"] + "\n" + "and so on " * 8
            chat.rows = json.loads(json.dumps(chat.rows).replace(json.dumps(row["prompt"]), json.dumps(longer)))
            row["prompt"] = longer
    for chat in made["late"]:
        chat.save(tmp_path / "transcripts")
    write_lines(
        tmp_path / "fires.jsonl", [as_fscars(row) for group in made.values() for chat in group for row in chat.log]
    )
    return new_study(tmp_path / "study", WINDOWS)


def test_cut_and_whole_prompts_are_pooled_only_from_a_pass_that_cuts_all_alike(fscars, tmp_path, server):
    assert fscars.freeze(tmp_path / "fires.jsonl", tmp_path / "transcripts").cut == 20
    fscars.judge(remote(server))
    results = fscars.report()
    assert (counts(results, "relevant", "late"), results.find("relevant", "all").value) == ((40, 60), None)
    assert results.find("relevant", "late - early").value is None
    assert "cut_alike" in caveats(results)["uneven_cut"]
    amend(fscars, f"[judge]\ncut_alike = true\n{WINDOWS}")
    server.requests.clear()
    fscars.judge()
    assert {(len(row["prompt"]), "\n" in row["prompt"]) for row in server.rows} == {(60, False)}
    results = fscars.report()
    assert (counts(results, "relevant"), results.find("relevant", "all").rests_on) == ((50, 74), "relevance-2")


def test_a_prompt_that_is_completed_later_loses_its_verdict_and_is_asked_again(fscars, tmp_path, server):
    fscars.freeze(tmp_path / "fires.jsonl")
    fscars.judge(remote(server))
    fscars.freeze(transcripts=tmp_path / "transcripts")
    assert {(row.prompt_cut, row.relevant is None) for row in fscars.export()} == {(True, False), (False, True)}
    server.requests.clear()
    fscars.judge()
    assert (len(server.rows), len(fscars.export()), fscars.verify().ok) == (60, 80, True)


def test_the_read_log_counts_whether_or_not_a_transcript_covers_the_firing(tmp_path):
    covered, bare = (Chat(name).fire("go", "a.md").say() for name in "wx")
    reads = [{"session_id": name, "timestamp": "2026-03-02T10:00:00Z", "file_path": "/a.md"} for name in "wx"]
    write_lines(tmp_path / "reads.jsonl", reads)
    study, log = new_study(tmp_path / "study"), [as_fscars(chat.log[0]) for chat in (covered, bare)]
    study.freeze(write_lines(tmp_path / "fires.jsonl", log), covered.save(tmp_path / "transcripts"))
    results = study.report()
    assert (counts(results, "logged_reads"), counts(results, "opened")) == ((2, 2), (0, 1))


@pytest.mark.parametrize("note", ["C:/Notes/A.md", "a"])
def test_the_read_log_of_fscars_is_an_estimate_apart_with_bounds(tmp_path, note):
    rows = [as_fscars(Chat(name).fire("go", note).log[0]) for name in "wxyz"]
    reads = [("w", "10", "c:/notes/a.md"), ("x", "08", "c:/notes/a.md"), ("y", "10", "c:/notes/b.md")]
    write_lines(
        tmp_path / "reads.jsonl",
        [
            {"session_id": name, "timestamp": f"2026-03-02T{hour}:00:00Z", "file_path": path}
            for name, hour, path in reads
        ],
    )
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "fires.jsonl", rows))
    results = study.report()
    assert (counts(results, "logged_reads"), results.find("logged_reads", "all").bounds) == ((1, 3), (0.25, 0.5))
    assert (counts(results, "opened"), results.accounting["logged"]) == ((0, 0), 4)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("fuller", "other"), [(("go on and on", True), ("go on", True)), (("go", False), ("go on", True))]
)
def test_of_two_snapshots_of_a_firing_the_whole_prompt_wins_and_then_the_longer(fuller, other, order):
    sources = [[Firing("s", 1, prompt, ("a.md",), cut=cut)] for prompt, cut in (fuller, other)]
    assert unite(sources[::order]) == sources[0]
