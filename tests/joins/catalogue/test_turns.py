"""Which of a turn's loads count for which of its prompts."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from frozen.times import MINUTE
from joins.outcomes.prompts import prompt_outcomes, prompt_rows
from tests.support.catalogues import notes_of
from tests.support.claude import START, Chat
from tests.support.codex import Rollout

NOTES = ("skill:totals", "/work/a.md")


@pytest.fixture
def turns(read, firings):
    def turns(*sessions, frozen_after=0):
        timelines = read(*sessions)
        rows = [replace(row, notes=NOTES) for row in prompt_rows(timelines, ())]
        frozen_at = {row.session: row.time + frozen_after for row in rows}
        outcomes = prompt_outcomes(rows, timelines, frozen_at, notes_of, lambda row: {}, firings(*sessions))
        by_id = {outcome.id: outcome for outcome in outcomes}
        return {row.prompt: by_id[row.id] for row in rows}

    return turns


def test_a_load_after_two_prompts_of_one_turn_is_shared_and_one_before_the_second_is_not(turns):
    chat = Chat().prompt("first").call("Skill", {"skill": "totals"})
    got = turns(chat.attach("queued_command", prompt="second", commandMode="prompt").read("/work/a.md").say())
    assert {prompt: (outcome.opened, outcome.shared, outcome.seen) for prompt, outcome in got.items()} == {
        "first": ((0, 1), (1,), (0, 1)),
        "second": ((1,), (1,), (0, 1)),
    }


def test_a_notification_in_mid_turn_shares_no_load(turns):
    chat = Chat().prompt("first").say().attach("queued_command", prompt="Done", commandMode="task-notification")
    assert turns(chat.read("/work/a.md"))["first"].shared == ()


def claude_with_a_late_subagent():
    main = Chat().prompt("first").say().wait(seconds=10).prompt("second").wait(seconds=30).say()
    helper = Chat("helper", START + timedelta(seconds=3)).prompt("Look it up").wait(seconds=20).read("/work/a.md")
    helper.rows = [row | {"sessionId": "s", "isSidechain": True} for row in helper.rows]
    return main, helper


def codex_with_a_late_subagent():
    main, source = Rollout().prompt("first").say(), {"subagent": {"thread_spawn": {"parent_thread_id": "c"}}}
    helper = Rollout("helper", main.now, source=source).prompt("Look it up")
    main.now += timedelta(seconds=10)
    helper.now += timedelta(seconds=20)
    return main.prompt("second").say(), helper.shell("cat a.md")


@pytest.mark.parametrize("sessions", [claude_with_a_late_subagent, codex_with_a_late_subagent])
def test_a_subagent_that_outlasts_its_turn_reads_for_that_turn_and_not_for_the_next(turns, sessions):
    assert {prompt: outcome.seen for prompt, outcome in turns(*sessions()).items()} == {"first": (1,), "second": ()}


def test_a_hook_missed_only_the_prompts_of_the_projects_and_clients_that_its_log_holds(turns):
    hooked, silent = Chat("a").fire("named", "totals").say(), Chat("b").prompt("silent").say()
    others = Chat("o", cwd="/other").prompt("another project").say(), Rollout().prompt("another client").say()
    assert {prompt: outcome.named for prompt, outcome in turns(hooked, silent, *others).items()} == {
        "named": (0,),
        "silent": (),
        "another project": None,
        "another client": None,
    }


@pytest.mark.parametrize(("minutes", "running"), [(1, True), (60, False)])
def test_a_session_that_was_frozen_soon_after_its_last_row_may_still_be_running(turns, minutes, running):
    assert turns(Chat().prompt("go").say(), frozen_after=minutes * MINUTE)["go"].running is running


def test_no_person_prompts_a_thread_that_codex_starts_for_a_review(turns):
    assert turns(Rollout(source={"subagent": "review"}).prompt("Review the changes").say()) == {}


def test_a_command_that_the_person_ran_in_codex_is_no_load(turns):
    ran = {"command": ["bash", "-lc", "cat a.md"], "exit_code": 0, "aggregated_output": "text"}
    rollout = Rollout(items=True).prompt("go").say().item("CommandExecution", source="user_shell", **ran)
    assert turns(rollout)["go"].opened == ()


def test_a_compaction_after_a_wordless_reply_takes_nothing_from_that_turn(turns):
    rollout = Rollout().prompt("read").shell("cat a.md").prompt("before").spend(5).add("compacted")
    got = turns(rollout.prompt("after").say())
    assert (got["before"].seen, got["after"].seen) == ((1,), ())


@pytest.mark.parametrize(
    ("command", "unknown"), [("cat b.md a.md | head -1", "unrecognised"), ("cat b.md c.md | head -1", None)]
)
def test_a_turn_is_unknown_where_a_note_of_its_catalogue_may_have_been_shown(turns, command, unknown):
    assert turns(Chat().prompt("go").shell(command, output="A line of text.").say())["go"].unknown == unknown
