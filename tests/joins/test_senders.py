"""Who sent a prompt: its own row says, and failing that its text."""

from functools import partial

import pytest

from frozen.events import Prompt
from joins.clients.scan import read_transcript
from joins.sessions.records import RecordSettings, session_records
from tests.support.claude import Chat
from tests.support.codex import Rollout
from tests.support.studies import frozen_from

SCHEDULED = {"isMeta": True, "promptSource": "system", "turnOrigin": "scheduled"}
TYPED = "<command-name>/tidy</command-name><command-args>the desk</command-args>"


@pytest.mark.parametrize(
    ("chat", "by_person"),
    [
        (Chat().prompt("go"), [True]),
        (Chat().prompt("go", origin={"kind": "human"}), [True]),
        (Chat().prompt("go", promptSource="sdk"), [True]),
        (Chat().prompt("<teammate-message> is a tag", origin={"kind": "human"}), [True]),
        (Chat().prompt("<ci-monitor-event>A check failed</ci-monitor-event>", origin={"kind": "human"}), [False]),
        (Chat().prompt("check the queue", **SCHEDULED), [False]),
        (Chat().prompt("go", origin={"kind": "a new kind"}), [False]),
        (Chat().prompt("<ci-monitor-event>A check failed.</ci-monitor-event>"), [False]),
        (Chat().prompt('<teammate-message teammate_id="x">No.</teammate-message>'), [False]),
        (Chat().prompt("\n  <task-notification>Done</task-notification>"), [False]),
        (Chat().attach("queued_command", prompt="Green.", origin={"kind": "peer"}), [False]),
        (Chat().attach("queued_command", prompt="and this", commandMode="prompt"), [True]),
        (Chat().prompt(TYPED).prompt("Tidy it.", isMeta=True), [True]),
        (Chat().prompt(TYPED).prompt("<local-command-stdout>Tidied</local-command-stdout>"), [False]),
        (Chat().prompt("<bash-input>ls</bash-input>"), [False]),
        (Chat().prompt("<ide_opened_file>a.py</ide_opened_file>").prompt("go"), [True]),
        (Chat().prompt("<ide_selection>x</ide_selection>\nWhat is this?"), [True]),
        (Chat().prompt("[Request interrupted by user]"), []),
        (Chat().prompt("Unknown skill: tidy"), []),
        (Chat().prompt("<user-memory-input>Use metric units</user-memory-input>"), [False]),
        (Chat().prompt("<system-reminder>A file changed.</system-reminder>\n"), [False]),
        (Chat().prompt("<system-reminder>A file changed.</system-reminder>\nFix it"), [True]),
        (Chat().prompt("<system-reminder>x</system-reminder>\n<task-notification>Done"), [False]),
        (Chat().attach("queued_command", prompt="check the queue", commandMode="prompt", isMeta=True), [False]),
    ],
)
def test_only_a_persons_prompt_is_by_a_person(read, chat, by_person):
    assert [event.by_person for event in read(chat.say())["s"].events if type(event) is Prompt] == by_person


def test_a_firing_is_a_machines_by_its_row_or_by_a_marker_even_after_white_space(tmp_path):
    chat = Chat().fire("check the queue", "a.md").say().wait(seconds=30)
    chat.prompt("check the queue", **SCHEDULED).logged("check the queue", "a.md").say()
    chat.logged(" \n<task-notification>Done", "a.md").logged("About <task-notification>", "a.md").say()
    machine = {row.source_id: row.machine for row in frozen_from(tmp_path, chat).export()}
    assert machine == {"s1": False, "s2": True, "s3": True, "s4": False}


def test_a_record_counts_a_typed_skill_and_only_a_persons_prompts(tmp_path):
    chat = Chat().prompt(TYPED).prompt("Base directory for this skill: /work/skills/tidy\n\nTidy.", isMeta=True).say()
    chat.prompt("No, that is wrong", **SCHEDULED).say().prompt("\n [cron] No, that is wrong").say()
    (record,) = session_records([read_transcript(chat.save(tmp_path), detail=True)], RecordSettings(("[cron]",)), {})
    assert (record.counts.user_prompts, record.friction.correction_turns, record.skills) == (1, 0, ("tidy",))


IDE = "# Context from my IDE setup:\n\n## Active file: docs/deploy.md\n\n## My request for Codex:\n"


def typed_in(timelines):
    (timeline,) = timelines.values()
    return [event.text for event in timeline.events if type(event) is Prompt and event.by_person]


@pytest.mark.parametrize("session", [Chat, Rollout, partial(Rollout, items=True)])
@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        (f"{IDE}Fix it\n", ["Fix it"]),
        ("\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\nFix it", ["Fix it"]),
        ("# Diff comments:\nToo slow\n\n## My request for Codex:\n", ["# Diff comments:\nToo slow"]),
        (IDE, []),
        (f"<system_instruction>\nWork in /a.\n</system_instruction>\n\n{IDE}Fix it", ["Fix it"]),
        ("<ide_opened_file>a.md</ide_opened_file><ide_selection>x</ide_selection>\nFix it", ["Fix it"]),
        ("Fix it\n<system-reminder>\nA file changed.\n</system-reminder>\n", ["Fix it"]),
        ("<system-instruction>Rename the branch.</system-instruction>", []),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Drains", []),
        ("Automation: Daily digest\nAutomation ID: digest\n\nSum up.", []),
        ("<turn_aborted>\nThe user stopped it.\n</turn_aborted>", []),
        ("Why is <reminder>x</reminder>", ["Why is <reminder>x</reminder>"]),
        ("Parse this:\n## My request for Codex:\nhi", ["Parse this:\n## My request for Codex:\nhi"]),
        ("Implement the following plan:\n\n1. Dig", ["Implement the following plan:\n\n1. Dig"]),
    ],
)
def test_a_prompt_holds_only_the_persons_own_words(read, session, sent, typed):
    assert typed_in(read(session().prompt(sent).say())) == typed


def test_an_approved_plan_and_a_review_command_are_the_clients_words(read):
    chat = Chat().prompt("Implement the following plan:\n\n1. Dig", planContent="1. Dig").say().prompt("Thanks")
    rollout = Rollout().add("event_msg", type="entered_review_mode").prompt("Review the current code changes").say()
    rollout.add("event_msg", type="exited_review_mode").prompt("Thanks")
    assert typed_in(read(chat)) == typed_in(read(rollout)) == ["Thanks"]


def test_a_log_that_holds_the_wrapped_prompt_still_finds_it(join):
    wrapped = "<ide_selection>x</ide_selection>\nFix it"
    chat = Chat().prompt(wrapped).read("/work/a.md").wait(seconds=20).logged(wrapped, "a.md").say()
    assert join(chat)[0].opened == (0,)
