"""A turn whose transcript cannot show what was loaded is neither seen nor missed."""

from datetime import timedelta

import pytest

from tests.support.catalogues import Told, old_client
from tests.support.claude import START, Chat
from tests.support.git import write_files
from tests.support.reports import first_screen
from tests.support.studies import caveats, counts


def test_a_turn_is_unknown_while_the_agent_has_a_skill_that_no_known_file_holds(judged, tmp_path):
    project = write_files(tmp_path / "shop", {".claude/skills/totals/SKILL.md": "Add up."})
    chat = old_client("s", 0, cwd=str(project)).ask("totals one").say().ask("totals two").loads("office:sums").say()
    chat.ask("totals three").say().add("system", subtype="compact_boundary").ask("totals four").say()
    study, results = judged(chat)
    assert [row.missed_notes for row in study.export()] == [["skill:totals"], None, None, ["skill:totals"]]
    assert (counts(results, "needed_seen"), "--notes PLUGIN/skills" in first_screen(study)) == ((0, 2), True)


@pytest.mark.parametrize("skill", ["claude-developer-platform", "blind-census:census"])
def test_a_skill_that_no_folder_of_the_users_could_hold_leaves_later_turns_known(judged, tmp_path, skill):
    project = write_files(tmp_path / "shop", {".claude/skills/totals/SKILL.md": "Add up."})
    chat = old_client("s", 0, cwd=str(project)).ask("tidy").loads(skill).say().ask("totals").say()
    assert counts(judged(chat)[1], "needed_seen") == (0, 1)


def test_misses_in_incomplete_transcripts_are_flagged_beside_the_answer(judged):
    chat = Told().ask("totals").say()
    chat.rows.append({"type": "assistant", "sessionId": "s", "message": {"content": 5}})
    assert "may have loaded" in first_screen(judged(chat)[0])


@pytest.mark.parametrize(("typed", "missed"), [("office:sums", None), ("ship", ["skill:totals"])])
def test_a_typed_skill_leaves_later_turns_unknown_unless_a_file_holds_it(judged, tmp_path, typed, missed):
    files = {
        ".claude/skills/totals/SKILL.md": "Add up.",
        ".claude/commands/ship.md": "---\ndescription: Ship\ndisable-model-invocation: true\n---\nShip it.",
    }
    chat = old_client("s", 0, cwd=str(write_files(tmp_path / "shop", files))).types(typed).say().ask("totals").say()
    assert [row.missed_notes for row in judged(chat)[0].export()] == [missed]


def test_a_turn_whose_subagent_left_no_transcript_is_unknown_and_no_miss(judged):
    chat = Told().ask("totals one").call("Agent", {"prompt": "Add up"}).say().ask("totals two").say()
    study, results = judged(chat)
    assert [row.missed_notes for row in study.export()] == [None, ["skill:totals"]]
    assert (counts(results, "needed_seen"), "damaged" in caveats(results)) == ((0, 1), False)


def test_such_a_turn_is_unknown_too_where_another_turns_subagent_left_one(judged):
    chat = Told()
    for number in ("one", "two"):
        chat.ask(f"totals {number}").call("Agent", {"prompt": "Add up"}).say().wait(seconds=60)
    helper = Chat("helper", START + timedelta(seconds=5)).prompt("Add up").say()
    helper.rows = [row | {"sessionId": "s", "isSidechain": True} for row in helper.rows]
    assert [row.missed_notes for row in judged(chat, helper)[0].export()] == [["skill:totals"], None]


class Damaged(Told):
    """A session in which the first line that holds `mark` is damaged."""

    def __init__(self, damage, mark=b'"tool_result"'):
        super().__init__()
        self._damage, self._mark = damage, mark

    def save(self, folder, name=None):
        path = super().save(folder, name)
        lines = path.read_bytes().splitlines()
        at = next(at for at, line in enumerate(lines) if self._mark in line)
        path.write_bytes(b"\n".join([*lines[:at], self._damage(lines[at]), *lines[at + 1 :], b""]))
        return path


@pytest.mark.parametrize("damage", [lambda line: line[:40], lambda line: b"\0" * len(line)], ids=["torn", "zeroed"])
@pytest.mark.parametrize(
    ("tool", "given"),
    [("Skill", {"skill": "totals"}), ("Bash", {"command": "cat .claude/skills/totals/SKILL.md"})],
)
@pytest.mark.parametrize("mark", [b'"tool_result"', b'"tool_use"'], ids=["result", "call"])
def test_a_load_with_a_damaged_line_is_no_miss_until_a_compaction(judged, damage, tool, given, mark):
    chat = Damaged(damage, mark).ask("totals one").say().ask("totals two").call(tool, given).say()
    chat.ask("totals three").say()
    chat.add("system", subtype="compact_boundary").ask("totals four").say()
    missed = [row.missed_notes for row in judged(chat)[0].export()]
    assert missed == [["skill:totals"], None, None, ["skill:totals"]]


def test_a_damaged_result_of_other_work_hides_no_miss(judged):
    chat = Damaged(lambda line: line[:40]).ask("totals").read("/work/main.py").say()
    assert [row.missed_notes for row in judged(chat)[0].export()] == [["skill:totals"]]
