"""The model can have a note's text though it never loaded it by name in that turn. That is no miss, and it is a use."""

from datetime import timedelta

import pytest

from tests.support.catalogues import CLAUDE_MD, Told, old_client
from tests.support.claude import Chat
from tests.support.codex import Rollout
from tests.support.git import write_files
from tests.support.studies import frozen_from

FOLDER = "Base directory for this skill: /work/.claude/skills/totals\n\nAdd up."
PRELOADED = [
    {"type": "text", "text": "<command-name>totals</command-name>\n<skill-format>true</skill-format>"},
    {"type": "text", "text": "Add up."},
]


class Subagent(Chat):
    def __init__(self, parent, name="helper"):
        super().__init__(name, parent.now, cwd=parent.cwd)
        self._parent = parent

    def add(self, kind, **fields):
        """The parent waits for it."""
        self.now = self._parent.now
        self._parent.now += timedelta(seconds=1)
        return super().add(kind, **fields, sessionId=self._parent.session, isSidechain=True, agentId=self.session)

    def resumed(self):
        return self.prompt("The coordinator sent a message", isMeta=True, origin={"kind": "coordinator"})


def missed(study):
    return [row.missed_notes for row in study.export()]


def used(tmp_path, *sessions):
    return [use.kind for use in frozen_from(tmp_path, *sessions, log=False).report().catalogue.uses if use.used]


@pytest.mark.parametrize(
    ("listed", "path", "is_seen"),
    [
        ("totals", "/work/.claude/commands/totals.md", True),
        ("totals", "/home/u/.claude/commands/totals.md", True),
        ("books:totals", "/work/.claude/commands/books/totals.md", True),
        ("books:totals", "/home/u/.claude/plugins/cache/shop/books/1.0/commands/totals.md", True),
        ("books:totals", "/home/u/.claude/plugins/cache/shop/other/1.0/commands/totals.md", False),
        ("totals", "/work/docs/commands/totals.md", False),
    ],
)
def test_a_custom_commands_file_is_that_skill(tmp_path, listed, path, is_seen):
    read = Told("a", skills={listed: "Add up"}).ask("go").read(path).say()
    mentioned = Told("b", 1, skills={listed: "Add up"}).ask("go").attach("file", filename=path).say()
    study = frozen_from(tmp_path, read, mentioned, log=False)
    study.report()
    assert [row.seen_notes for row in study.export()] == [[f"skill:{listed}"] * is_seen] * 2


def test_reading_a_commands_file_is_a_use_also_in_a_turn_that_is_no_row(tmp_path):
    chat = Told(skills={"totals": "Add up"}).types("ship").read("/work/.claude/commands/totals.md").say()
    assert used(tmp_path, chat, Told("b", 1, skills={"totals": "Add up"}).ask("go").say()) == ["skill"]


@pytest.mark.parametrize("text", [PRELOADED, FOLDER], ids=["listed in its definition", "context: fork"])
def test_a_skill_that_a_subagent_starts_with_is_seen_in_that_turn_alone(judged, text):
    chat = Told().ask("totals one").call("Agent", {"prompt": "Go"})
    helper = Subagent(chat).prompt("Go").prompt(text, isMeta=True).say()
    assert missed(judged(chat.say().ask("totals two").say(), helper)[0]) == [[], ["skill:totals"]]


@pytest.mark.parametrize("text", [PRELOADED, FOLDER], ids=["listed in its definition", "context: fork"])
def test_it_is_a_use_also_in_a_turn_that_is_no_row(tmp_path, text):
    chat = Told().types("ship").call("Agent", {"prompt": "Go"})
    helper = Subagent(chat).prompt("Go").prompt(text, isMeta=True).say()
    assert used(tmp_path, chat.say().ask("go").say(), helper) == ["skill"]


def test_a_turn_is_unknown_if_its_subagent_starts_with_a_skill_that_no_known_file_holds(judged, tmp_path):
    project = write_files(tmp_path / "shop", {".claude/skills/slides/SKILL.md": "Make a deck."})
    chat = old_client(cwd=str(project)).ask("slides one").call("Agent", {"prompt": "Go"})
    helper = Subagent(chat).prompt("Go").prompt(PRELOADED, isMeta=True).say()
    assert missed(judged(chat.say().ask("slides two").say(), helper)[0]) == [None, ["skill:slides"]]


@pytest.mark.parametrize(
    "attachment",
    [
        {"type": "file", "filename": "/work/docs/deploy.md"},
        {"type": "nested_memory", "path": "/work/docs/deploy.md", "content": "Deploy."},
    ],
)
def test_a_file_that_the_client_attaches_for_a_subagent_is_seen_in_that_turn_alone(judged, attachment):
    chat = Told().ask("deploy one").call("Agent", {"prompt": "Go"})
    helper = Subagent(chat).prompt("Go").add("attachment", attachment=attachment).say()
    assert missed(judged(chat.say().ask("deploy two").say(), helper)[0]) == [[], ["/work/docs/deploy.md"]]


def test_a_resumed_subagent_still_has_its_notes_and_its_acts_are_the_new_turns(judged):
    chat = Told().ask("totals one").call("Agent", {"prompt": "Go"})
    helper = Subagent(chat).prompt("Go").call("Skill", {"skill": "totals"}).say()
    other = Subagent(chat, "other").prompt("Go").say()
    chat.say().ask("totals two").call("SendMessage", {"to": "helper"})
    helper.resumed().shell("git commit").say()
    chat.say().ask("totals three").call("SendMessage", {"to": "other"})
    other.resumed().shell("git push").say()
    chat.say().ask("totals four").call("SendMessage", {"to": "helper"})
    helper.resumed().say("It takes no call to answer that.")
    study, _ = judged(chat.say(), helper, other)
    assert missed(study) == [[], [], ["skill:totals"], []]
    turns = study.state().population.turns
    acts = [turns[row.id].acts for row in study.export()]
    assert acts == [("started a subagent",), ("ran git commit",), ("ran git push",), ()]


def test_a_turn_that_resumes_a_subagent_with_no_transcript_is_unknown(judged):
    chat = Told().ask("totals zero").call("SendMessage", {"to": "a colleague"}).say()
    chat.ask("totals one").call("Agent", {"prompt": "Go"}).say()
    chat.ask("totals two").call("SendMessage", {"to": "helper"}).say()
    assert missed(judged(chat)[0]) == [["skill:totals"], None, None]


def test_a_resumed_subagent_of_codex_still_has_its_notes(judged):
    file = "/work/.agents/skills/totals/SKILL.md"
    listing = f"<skills_instructions>\n### Available skills\n- totals: Add up (file: {file})\n</skills_instructions>"
    main = Rollout().told(listing, "developer").prompt("totals one").call("spawn_agent", {}, "{}")
    helper = Rollout("helper", main.now, session_id="c").add("event_msg", type="task_started")
    main.now = helper.shell(f"cat {file}").say().now
    helper.now = main.say().prompt("totals two").call("followup_task", {}, "{}").now
    main.now = helper.add("event_msg", type="task_started").shell("git commit").say().now
    assert missed(judged(main.say().prompt("totals three").say(), helper)[0]) == [[], [], ["skill:totals"]]


def test_a_typed_skill_that_runs_in_a_subagent_is_typed_and_no_row(tmp_path):
    chat = Told().ask("go").say().ask("/totals now")
    chat.add("system", subtype="local_command", content="<local-command-stdout>Done.</local-command-stdout>")
    study = frozen_from(tmp_path, chat.ask("/tmp is full").say(), log=False)
    assert [use.typed for use in study.report().catalogue.uses if use.used] == [1]
    assert [row.prompt for row in study.export()] == ["go", "/tmp is full"]


STEPS = [f"Step {number} of a deploy is to be done with care." for number in range(1, 7)]


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PreToolUse"])
@pytest.mark.parametrize(
    ("said", "is_seen"),
    [(STEPS, True), (["Mind this:", *STEPS[:4], "An older fifth step."], True), (STEPS[:1], False)],
    ids=["whole", "edited since", "one line"],
)
def test_a_note_is_known_by_its_text_in_a_hooks_output(tmp_path, event, said, is_seen):
    project = write_files(tmp_path / "shop", {"CLAUDE.md": CLAUDE_MD, "docs/deploy.md": "\n".join(STEPS)})
    chat = Told(cwd=str(project)).ask("one").say().ask("two")
    chat.attach("hook_additional_context", hookEvent=event, content=["\n".join(said)]).say().ask("three").say()
    study = frozen_from(tmp_path, chat, log=False, catalogue=True)
    study.report()
    assert [bool(row.seen_notes) for row in study.export()] == [False, is_seen, is_seen]


def test_a_hook_that_prints_a_skills_description_has_not_given_the_skill(tmp_path):
    top = "description: Add up an invoice, or any other list of sums"
    project = write_files(tmp_path / "shop", {".claude/skills/totals/SKILL.md": f"---\n{top}\n---\n{STEPS[0]}\n"})
    chat = Told(cwd=str(project)).ask("one").attach("hook_success", content=top).say()
    chat.ask("two").attach("hook_success", content=STEPS[0]).say()
    study = frozen_from(tmp_path, chat, log=False, catalogue=True)
    study.report()
    assert [row.seen_notes for row in study.export()] == [[], ["skill:totals"]]


@pytest.fixture
def shop(tmp_path):
    """A session in a project with two notes that were written from one template."""
    notes = {
        f"docs/{name}.md": "\n".join([*STEPS, f"The last word on a {name} is this."]) for name in ("deploy", "tag")
    }
    text = "Read docs/deploy.md before a deploy.\n\nRead docs/tag.md before a tag."
    return Told(cwd=str(write_files(tmp_path / "shop", notes | {"CLAUDE.md": text})), text=text), notes[
        "docs/deploy.md"
    ]


def seen_files(tmp_path, chat):
    study = frozen_from(tmp_path, chat, log=False)
    study.report()
    return [[note.rpartition("/")[2] for note in row.seen_notes if note.endswith(".md")] for row in study.export()]


def test_a_file_that_a_skill_prints_is_seen_and_one_from_the_same_template_is_not(tmp_path, shop):
    chat, note = shop
    chat.ask("one").say().ask("two").call("Skill", {"skill": "totals"}).prompt(f"{FOLDER}\n{note}", isMeta=True)
    assert seen_files(tmp_path, chat.say().ask("three").say()) == [[], ["deploy.md"], ["deploy.md"]]


def test_a_file_that_a_typed_skill_prints_is_used_though_no_row_follows(tmp_path, shop):
    chat, note = shop
    chat.ask("one").say().ask("<command-name>/ship</command-name>").prompt(f"Ship it.\n{note}", isMeta=True)
    assert used(tmp_path, chat.say()) == ["link"]


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "Stop"])
def test_a_note_that_a_hook_gives_as_its_objection_is_seen(tmp_path, shop, event):
    chat, said = shop[0].ask("one").say().ask("two"), f"[./check.sh]: {shop[1].splitlines()[-1]}"
    if event == "PreToolUse":
        chat.shell("make", output=f"PreToolUse:Bash hook error: {said}", error=True)
    elif event == "PostToolUse":
        chat.shell("make").attach("hook_blocking_error", hookEvent=event, blockingError={"blockingError": said})
    else:
        chat.say().prompt(f"Stop hook feedback:\n{said}", isMeta=True)
    assert seen_files(tmp_path, chat.say()) == [[], ["deploy.md"]]


def test_a_pasted_note_and_one_in_the_system_prompt_are_seen_by_those_routes(tmp_path, shop):
    chat, note = shop
    chat.ask("one").say().ask(f"Do it so:\n{note}").say().add("system", subtype="compact_boundary").ask("three").say()
    chat.ask("four").attach("prompt_snapshot", systemPrompt=["You are an agent.", note]).say()
    study = frozen_from(tmp_path, chat, log=False)
    study.report()
    assert [[way.route for way in row.sightings] for row in study.export()] == [[], ["mention"], [], ["attached"]]


def test_reading_the_file_at_the_end_of_a_notes_symbolic_link_shows_that_note(tmp_path):
    project = write_files(
        tmp_path / "shop", {"CLAUDE.md": CLAUDE_MD, "ops/ship.md": "Go.", "lib/slides/SKILL.md": "Add"}
    )
    for link, target in (("docs/deploy.md", "ops/ship.md"), (".claude/skills/totals", "lib/slides")):
        (project / link).parent.mkdir(parents=True)
        (project / link).symlink_to(project / target)
    loads = Told("a", cwd=str(project)).ask("go").loads("slides").say()
    reads = Told("b", 1, cwd=str(project), skills={"totals": "Add"}).ask("go")
    reads.read(f"{project}/ops/ship.md").read(f"{project}/lib/slides/SKILL.md").say()
    study = frozen_from(tmp_path, loads, reads, log=False)
    study.report()
    seen = [row.seen_notes for row in study.export()]
    assert seen == [["skill:slides"], ["skill:totals", f"{project}/docs/deploy.md"]]
