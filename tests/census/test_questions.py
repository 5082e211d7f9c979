import hashlib
import json
from math import ceil

import pytest

from census import InputError, JudgeOptions, Study
from census.demo import with_hook
from census.demo.studies import run_demo
from frozen.arms import assign
from tests.support.claude import Chat
from tests.support.judge_server import by_stem
from tests.support.studies import amend, caveats, census, counts, frozen_from, remote

RULE = "Always round once."
HASH = hashlib.sha256(RULE.encode()).hexdigest()


def applied(row):
    if "work" not in row:
        return by_stem(row)
    answer = "followed" if "rounded" in row["work"] else "cannot tell" if "Hm" in row["work"] else "not followed"
    return {"answer": answer, "quote": "I rounded once" * (answer == "followed")}


@pytest.fixture
def study(tmp_path, server):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / HASH).write_text(RULE)
    kept = {"note_hashes": [HASH, ""]}
    read = Chat("read").fire("fix a", "a.md", "z.md", **kept).shell("cat a.md").read("/work/a.md", output="HIDDEN")
    read.call("Edit", {"file_path": "/work/x.py", "new_string": "REFUSED"}, error=True)
    read.call("Write", {"file_path": "/work/x.py", "content": "round(total)"}).say("I rounded once.")
    chats = [
        read.prompt("next turn").say("LATER"),
        Chat("unread").fire("fix a now", "a.md", "z.md", **kept).say("I did it my way."),
        Chat("vague").fire("fix a soon", "a.md", "z.md", **kept).say("Hm."),
        Chat("no-text").fire("fix b", "b.md").say("I rounded once."),
        Chat("from-the-read").fire("fix c", "c.md").read("/work/c.md", output="1\tRule c.").say("No."),
        Chat("irrelevant").fire("lunch", "a.md", "z.md", **kept).say("I rounded once."),
        Chat("private").fire("fix a too", "a.md", "z.md", **kept).read("/work/pay/x.csv").say("SALARY"),
    ]
    made = frozen_from(tmp_path, *chats, protocol="[privacy]\npaths = ['/pay/']\n[questions.applied]", evidence=True)
    server.decide = applied
    return made


def test_the_fifth_link_sees_the_notes_text_and_the_turns_work_without_the_reading(study, server):
    results = study.run(options=remote(server)).results
    shown = {row["prompt"]: row for row in server.rows if "work" in row}
    assert sorted(shown) == ["fix a", "fix a now", "fix a soon", "fix c"]
    assert shown["fix a"] | {"row": ""} == {
        "row": "",
        "prompt": "fix a",
        "notes": ["a.md"],
        "note_texts": [RULE],
        "work": "[wrote x.py]\nround(total)\n\nI rounded once.",
    }
    assert shown["fix c"]["note_texts"] == ["Rule c."]
    unread = results.find("applied_unread", "all")
    assert (counts(results, "applied"), (unread.k, unread.n, unread.missing)) == ((1, 2), (0, 1, 2))
    assert "partly blind" in caveats(results)["partly_blind"]
    assert [(one.question, one.kind, one.n) for one in results.agreement][1] == ("applied", "rejudge", 4)
    assert b"SALARY" not in (study.path / "frozen/snapshot-1/evidence.jsonl").read_bytes()
    assert study.verify().ok


@pytest.mark.parametrize("quote", ["I Rounded once", "I rounded twice", " ", RULE])
def test_followed_needs_a_quote_that_is_in_the_work(study, server, quote):
    study.judge(remote(server))
    server.decide = lambda row: applied(row) | {"quote": quote}
    done = study.judge(question="applied")
    assert (done.unjudged, done.last_rejection) == (1, "quote_not_found")


def test_the_local_judge_cannot_weigh_evidence(study, server):
    study.judge(remote(server))
    with pytest.raises(InputError, match="only screen relevance"):
        study.judge(JudgeOptions("local"), question="applied")


def test_without_evidence_the_question_says_how_to_get_it(judged):
    with pytest.raises(InputError, match="--evidence"):
        judged.judge(question="applied")
    assert not (judged.path / "frozen/snapshot-1/evidence.jsonl").exists()


def test_a_question_is_put_only_where_it_applies_and_a_person_can_answer_it_too(judged, server, tmp_path):
    amend(
        judged,
        "[questions.odd]\ntext = 'Odd?'\nanswers = ['Odd', 'Even']\nsees = ['prompt']\napplies_when = 'relevant and "
        "not opened'",
    )
    server.decide = lambda row: {"answer": "Odd" if int(row["prompt"][-2]) % 2 else "Even"}
    done = judged.judge(question="odd")
    assert (done.verdicts, done.unaskable, {tuple(row) for row in server.rows}) == (25, 10, {("row", "prompt")})
    asked = [row for row in judged.export() if row.answers]
    (tmp_path / "l.csv").write_text("id,answer\n" + "".join(f"{row.id},odd\n" for row in asked))
    judged.import_labels(tmp_path / "l.csv", by="human", name="ana", question="odd")
    results = judged.report()
    found = results.find("answer.odd.Odd", "all")
    # The 25 unopened relevant prompts are jobs 36 to 60.
    assert ((found.k, found.n, found.missing), results.agreement[0].agree) == ((12, 25, 10), 12)


def test_miss_sorts_the_irrelevant_firings(judged, server):
    server.decide = lambda row: {"answer": "two meanings"}
    judged.judge(question="miss")
    assert counts(judged.report(), "answer.miss.two meanings") == (24, 24)
    assert {row["prompt"][:13] for row in server.rows} == {"About nothing"}


def test_the_demo_recovers_its_planted_effects_and_shows_a_harm(tmp_path):
    results = run_demo(Study(tmp_path / "demo"), "experiment").results
    (experiment,) = results.experiments
    arms = {arm.name: arm for arm in experiment.arms}
    assert {name: arm.finding for name, arm in arms.items()} == {
        "names": "reference",
        "holdout": "worse",
        "content": "better",
        "gate": "better",
    }
    assert arms["holdout"].applied.low < with_hook.APPLIED_UNSEEN < arms["holdout"].applied.high
    assert arms["content"].applied.low < with_hook.APPLIED_IF_SEEN < arms["content"].applied.high
    assert (experiment.randomised, arms["holdout"].added_tokens, arms["holdout"].reached.k) == (True, 0, 0)
    assert "The holdout arm lowered" in (tmp_path / "demo/reports/methods.md").read_text(encoding="utf-8")


def test_no_judge_sees_an_arm_and_a_wrong_arm_forbids_speaking_of_an_effect(tmp_path, server):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / HASH).write_text(RULE)
    arms, chats = ["names", "gate"], []
    for number in range(30):
        arm = assign(1, f"s{number}", arms) if number else arms[assign(1, "s0", arms) == "names"]
        fields = {"note_hashes": [HASH], "arm": arm, "arms": arms, "arm_seed": 1}
        chats.append(
            Chat(f"s{number}").fire("fix a", "a.md", **fields).say("I rounded once" if arm == "gate" else "No")
        )
    study = frozen_from(tmp_path, *chats, protocol="[questions.applied]", evidence=True)
    server.decide = applied
    (experiment,) = study.run(options=remote(server)).results.experiments
    assert (experiment.misassigned, experiment.randomised, experiment.arms[1].finding) == (1, False, "better")
    text = (study.path / "reports/methods.md").read_text(encoding="utf-8")
    assert ("raised" in text, "associated with a rise" in text, "gate" in json.dumps(server.requests)) == (
        False,
        True,
        False,
    )


def test_a_command_that_reads_another_file_is_still_work(tmp_path, server):
    chat = Chat().fire("fix a", "a.md").read("/work/a.md").shell("cat package.json && npm test").shell("cat *.md")
    server.decide = applied
    frozen_from(tmp_path, chat, protocol="[questions.applied]", evidence=True).run(options=remote(server))
    assert server.rows[-1]["work"] == "[ran]\ncat package.json && npm test"


def test_a_note_with_no_extension_gets_its_text_from_a_read_and_its_reading_is_hidden(tmp_path, server):
    chat = Chat().fire("fix a", "a").shell("cat *.md").read("/work/a.md", output="1\tRule a.").say("Done.")
    server.decide = lambda row: applied(row) if "work" in row else {"relevant": row["notes"]}
    frozen_from(tmp_path, chat, protocol="[questions.applied]", evidence=True).run(options=remote(server))
    assert (server.rows[-1].get("note_texts"), server.rows[-1].get("work")) == (["Rule a."], "Done.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_judge_sees_a_kept_notes_text_however_its_editor_saved_it(tmp_path, server, encoding):
    data = "Redondeá\r\nuna vez.".encode(encoding)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / (name := hashlib.sha256(data).hexdigest())).write_bytes(data)
    chat = Chat().fire("fix a", "a.md", note_hashes=[name]).say()
    server.decide = applied
    frozen_from(tmp_path, chat, protocol="[questions.applied]", evidence=True).run(options=remote(server))
    assert server.rows[-1]["note_texts"] == ["Redondeá\nuna vez."]


def test_the_user_is_told_what_each_question_sends(study, server):
    said = []
    study.listener.note = said.append
    study.judge(remote(server))
    assert {"Each row holds the prompt and the notes' names.", "The rows go to 127.0.0.1."} <= set(said)
    said.clear()
    study.judge(question="applied")
    holds = "Each row holds the prompt, the notes' names, the notes' text and what the agent said and wrote."
    assert {holds, "The rows go to 127.0.0.1."} <= set(said)


def test_plan_prints_a_size_that_the_protocol_takes_and_changes_no_result(judged):
    before = judged.report()
    printed = census("plan", "--effect", 0.3, "--study", judged.path)
    sized = json.loads(census("plan", "--effect", 0.3, "--json", "--study", judged.path).stdout)
    assert f"{sized['sessions']} sessions, about {ceil(sized['weeks'])} weeks" in printed.stdout
    assert f"sessions = {sized['sessions']} under [experiment]" in printed.stderr
    # The study's first sessions began on 2 March, and its last on 15 April.
    assert (sized["pace_days"], sized["pilot_outcome"], judged.report()) == (46, "opened", before)
