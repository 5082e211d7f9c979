import random
import tomllib
from collections import Counter
from datetime import timedelta

import pytest

from census.hooks.replay.judged import JudgedPrompts, link
from census.hooks.replay.notes import choose, replay, score, sweep_notes
from census.hooks.replay.setting import ProposedChange, read_setting
from census.scoring import JudgedPrompt
from frozen.errors import InputError
from tests.census.hooks.conftest import INDEX
from tests.support.claude import START, Chat
from tests.support.studies import contents, frozen_from, remote

NEEDS = {
    "Draft the invoice": ["invoices.md"],
    "Book trains or planes": ["travel.md"],
    "Get me a ticket to Lima": ["travel.md"],
    "Say a joke on the payroll": [],
    "Good morning okapi": [],
}
VOCABULARY = "invoice Invoices tren año ano\u0303 发票规则 deploy ISO9001 the stop zebra okapi tapir margin"


def fraction(share):
    return share["k"], share["n"]


@pytest.fixture
def study(project, server, tmp_path):
    """Six sessions on another machine, each with every prompt of NEEDS; and one of another project."""
    chats = [Chat(f"s{n}", START + timedelta(days=n), cwd="/work" if n else "/other") for n in range(7)]
    for chat in chats:
        index = INDEX if chat.cwd == "/work" else "- [Invoices](invoices.md): theirs"
        memory = {"path": f"/u/projects/{chat.cwd.replace('/', '-')}/memory/MEMORY.md", "type": "AutoMem"}
        for at, prompt in enumerate(NEEDS):
            chat.prompt(prompt)
            if not at:
                chat.attach("instructions", files=[memory | {"content": index}])
            chat.say()
    server.decide = lambda row: {"relevant": [name for name in NEEDS[row["prompt"]] if name in row["catalogue"]]}
    study = frozen_from(tmp_path, *chats, log=False, catalogue=True)
    study.judge(remote(server))
    return study


def test_the_present_setting_is_scored_on_its_own_projects_prompts(project, study, server):
    asked, before = len(server.requests), contents(project.folder)
    got = project.command("replay", "--study", study.path, "--json")
    assert (got["prompts"], got["projects"], got["present"]) == (30, ["/work"], None)
    assert (fraction(got["precision"]), fraction(got["recall"])) == ((12, 18), (12, 18))
    assert got["missed"] == {"/u/projects/-work/memory/travel.md": 6}
    assert (len(server.requests), contents(project.folder)) == (asked, before)


def test_naming_a_note_that_does_as_well_as_the_best_one_meets_the_need(project, server, tmp_path):
    memory = {"path": "/u/projects/-work/memory/MEMORY.md", "type": "AutoMem", "content": INDEX}
    prompt = next(prompt for prompt, needs in NEEDS.items() if needs == ["invoices.md"])
    server.decide = lambda row: {"relevant": ["travel.md | invoices.md"]}
    chat = Chat().prompt(prompt).attach("instructions", files=[memory]).say()
    study = frozen_from(tmp_path, chat, log=False, catalogue=True)
    study.judge(remote(server))
    got = project.command("replay", "--study", study.path, "--json")
    assert (fraction(got["precision"]), fraction(got["recall"]), got["missed"]) == ((1, 1), (1, 1), {})


def test_a_reworded_copy_of_the_index_shows_the_prompts_gained_and_lost(project, study, tmp_path):
    draft = tmp_path / "draft.md"
    draft.write_text("- [Travel tickets](travel.md): trains, planes\n- [Okapi](new.md)\n- [Wages](private/payroll.md)")
    got = project.command("replay", "--study", study.path, "--index", draft, "--json")
    assert (fraction(got["precision"]), fraction(got["recall"])) == ((12, 18), (12, 12))
    assert (got["unknown"], got["needed_outside_index"]) == (6, 6)
    change = got["difference"]
    assert [row["prompt"] for row in change["gained"]] == ["Get me a ticket to Lima"] * 6
    assert [row["prompt"] for row in change["lost"]] == ["Draft the invoice"] * 6
    # Six gained and six lost, of 18: leaving the invoices out of the index is no gain in recall.
    assert (change["recall"]["value"], change["recall_n"]) == (0, 18)
    assert got["notes"][(tmp_path / "new.md").as_posix()] is None
    said = project.command("replay", "--study", study.path, "--index", draft)
    assert (said.count("travel.md: Get me a ticket to Lima"), "2 of the index's 3" in said) == (1, True)


def test_an_unrelated_file_of_a_notes_name_is_unknown_and_a_copy_is_said_to_be_taken_for_one(project, study, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    for name in ("travel", "api"):
        (docs / f"{name}.md").write_text("# Okapi")
    (index := tmp_path / "copy.md").write_text("- [Invoices](invoices.md)")
    command = ("replay", "--study", study.path, "--index", index, "--index", docs)
    got = project.command(*command, "--json")
    assert (fraction(got["precision"]), fraction(got["recall"]), got["unknown"]) == ((6, 6), (6, 6), 12)
    said = " ".join(project.command(*command).split())
    assert f"{tmp_path.as_posix()}/ are taken for those of the same names under /u/projects/-work/memory/" in said


def test_a_sensitive_prompt_is_counted_and_never_shown(project, study, server):
    (study.path / "study.toml").write_text("[privacy]\nprompts = ['Draft the']")
    study.judge(remote(server))  # The prompts after it are asked again, without it.
    command = ("replay", "--study", study.path, "--min-score", 99)
    lost = project.command(*command, "--json")["difference"]["lost"]
    assert Counter(row["prompt"] for row in lost) == {None: 6, "Book trains or planes": 6}
    assert "Draft the" not in project.command(*command)


def test_notes_that_the_content_arm_could_not_read_are_said_to_be_left_out_of_the_tokens(project, study):
    assert "missing" not in project.command("replay", "--study", study.path)
    project.configure("arms = ['content']")
    assert "Some notes of the index are missing" in project.command("replay", "--study", study.path)


def test_with_no_hook_another_limit_is_compared_with_the_defaults(project, study):
    (project.data / "hooks.toml").unlink()
    got = project.command(
        "replay", "--study", study.path, "--index", project.notes / "MEMORY.md", "--min-score", 99, "--json"
    )
    assert (fraction(got["present"]["recall"]), fraction(got["recall"])) == ((12, 18), (0, 18))
    assert got["difference"]["recall"]["value"] == pytest.approx(-2 / 3)
    assert got["difference"]["f1"]["value"] == pytest.approx(-2 * 12 / (18 + 18))
    assert got["difference"]["tokens_added"] == -got["present"]["tokens_added"] < 0
    with pytest.raises(InputError, match="--index PATH or --memory"):
        project.command("replay", "--study", study.path)
    with pytest.raises(InputError, match="--min-score must be a number above 0"):
        project.command("replay", "--study", study.path, "--min-score", "nan")


def test_the_sweeps_lines_give_the_setting_that_it_scored_on_the_other_half(project, study, tmp_path):
    project.configure("min_score = 9")
    before = contents(project.folder)
    sweep = ("replay", "--study", study.path, "--sweep", "--figure", tmp_path / "sweep.svg")
    got = project.command(*sweep, "--json")
    assert (got["sweep"]["choosing_sessions"], got["sessions"], got["sweep"]["better"]) == (3, 3, True)
    assert (fraction(got["present"]["recall"]), fraction(got["recall"])) == ((0, 9), (6, 9))
    assert "\n".join(got["sweep"]["lines"]) in project.command(*sweep)
    assert (b"<svg" in (tmp_path / "sweep.svg").read_bytes(), contents(project.folder)) == (True, before)
    assert tomllib.loads("\n".join(got["sweep"]["lines"])).keys() == {"min_score", "max_notes"}
    project.configure("\n".join(got["sweep"]["lines"]))
    assert fraction(project.command("replay", "--study", study.path, "--json")["recall"]) == (12, 18)


def judged_as(project, cases):
    """Each case is a session, a prompt and the notes that it needed."""
    labels = frozenset(read_setting(project.hook_data, ProposedChange()).index.notes)
    prompts = [
        JudgedPrompt(str(at), session, "p", text, labels, frozenset(map(project.note, needed)))
        for at, (session, text, needed) in enumerate(cases)
    ]
    return JudgedPrompts(prompts, 0, {"p": set(labels)}, "truth", False)


def test_the_sweep_never_looks_at_the_half_that_scores_it(project):
    def chosen(needs_the_weak_match):
        cases = [(session, "the invoice", ["invoices.md"]) for session in "abcdefgh"]
        cases += [(session, "planes", ["travel.md"] * (session in needs_the_weak_match)) for session in "abcdefgh"]
        choice = choose(read_setting(project.hook_data, ProposedChange()), judged_as(project, cases), seed=7)
        return choice.setting.config.min_score, {prompt.session for prompt in choice.held_out}, choice.curves[1]

    threshold, held_out, curve = chosen("")
    assert (threshold, len(held_out), curve) == (1.2, 4, [(1, 1, 0.5), (2, 1, 1)])
    assert chosen(held_out)[0] == 1.2
    assert chosen(set("abcdefgh") - held_out)[0] <= 1


@pytest.mark.parametrize(("gaining", "better"), [(1, False), (40, True)])
def test_a_sweep_promises_a_gain_only_if_the_other_half_shows_it_beyond_chance(project, gaining, better):
    setting, sessions = read_setting(project.hook_data, ProposedChange()), [f"s{n}" for n in range(40)]
    cases = [(session, "the invoice", ["invoices.md"]) for session in sessions]
    held_out = {prompt.session for prompt in choose(setting, judged_as(project, cases), seed=7).held_out}
    weak = [*sorted(set(sessions) - held_out), *sorted(held_out)[:gaining]]
    judged = judged_as(project, cases + [(session, "planes", ["travel.md"]) for session in weak])
    replayed = sweep_notes(judged, setting, setting, seed=7)
    assert (replayed.difference.f1.value > 0, replayed.sweep.better) == (True, better)


def test_a_sweep_of_too_few_sessions_is_refused(project):
    judged = judged_as(project, [(session, "invoice", ["invoices.md"]) for session in "abc"])
    with pytest.raises(InputError, match="The study has 3"):
        choose(read_setting(project.hook_data, ProposedChange()), judged, seed=7)


@pytest.mark.parametrize("seed", range(8))
def test_replay_names_exactly_what_the_live_hook_would(project, seed):
    rng = random.Random(seed)
    vocabulary = VOCABULARY.split()

    def some(most):
        return " ".join(rng.choices(vocabulary, k=rng.randint(1, most)))

    (project.notes / "MEMORY.md").write_text("".join(f"- [{some(2)}](n{n}.md): {some(4)}\n" for n in range(9)), "utf-8")
    for n in range(3):
        (project.folder / f"skills/k{n}").mkdir(parents=True)
        (project.folder / f"skills/k{n}/SKILL.md").write_text(f"---\ndescription: {some(4)}\n---\n", "utf-8")
    (project.data / "hooks.toml").write_text(
        f"index = ['notes/MEMORY.md', 'skills']\nmin_score = {rng.uniform(0.3, 1.5)}\nmax_notes = {rng.randint(1, 5)}\n"
        "arms = ['names', 'content', 'gate', 'holdout']\nmachine_markers = ['tapir']\n"
        "[rules.r]\nevent = 'UserPromptSubmit'\npattern = 'stop$'\nmessage = 'No.'\naction = 'deny'"
    )
    cases = [
        (f"s{n}", some(3) + " x" * rng.choice((0, 0, 6000)) + f" {some(2)}" + " x" * (n % 7 == 0) * 6000, [])
        for n in range(40)
    ]
    setting, judged = read_setting(project.hook_data, ProposedChange()), judged_as(project, cases)
    rows = replay(setting, judged, judged.prompts)

    told = [project.prompt(text, session) for session, text, _ in cases]
    live = {row["session"]: list(zip(row["notes"], row["scores"], strict=True)) for row in project.rows()}
    assert 5 < len(live) < len(cases)
    replayed = {row.prompt.session: [(note, round(value, 3)) for note, value in row.named.items()] for row in rows}
    assert {session: named for session, named in replayed.items() if named} == live
    assert score(setting, judged, rows).tokens_added == round(sum(map(len, told)) / 4)


@pytest.mark.parametrize(
    ("paths", "labels", "linked"),
    [
        (["/copy/A.md"], ["/u/memory/a.md"], {"/copy/A.md": "/u/memory/a.md"}),
        (["/c/x/a.md", "/c/y/a.md"], ["/u/x/a.md"], {"/c/x/a.md": "/u/x/a.md"}),
        (["/c/a.md"], ["/u/x/a.md", "/u/y/a.md"], {}),
        # One file name in common does not make a folder a copy.
        (["/c/docs/a.md", "/c/docs/b.md"], ["/u/memory/a.md"], {}),
        (["/u/m/b.md", "/c/docs/a.md"], ["/u/m/a.md", "/u/m/b.md"], {"/u/m/b.md": "/u/m/b.md"}),
        ([f"/c/{name}.md" for name in "abxy"], [f"/u/{name}.md" for name in "abcd"], {}),
        ([f"/c/{name}.md" for name in "abxy"], ["/u/a.md", "/u/b.md"], {"/c/a.md": "/u/a.md", "/c/b.md": "/u/b.md"}),
        (
            ["/c/a.md", "/c/b.md", "/c/x/d.md"],
            ["/u/a.md", "/u/x/d.md"],
            {"/c/a.md": "/u/a.md", "/c/x/d.md": "/u/x/d.md"},
        ),
        (["/c/a.md", "/c/b.md"], ["a.md"], {"/c/a.md": "a.md"}),
        (["/c/new/README.md"], ["/u/billing/README.md"], {}),
        (["/c/ship/SKILL.md"], ["skill:ship", "skill:acme:ship"], {"/c/ship/SKILL.md": "skill:ship"}),
        (["/acme/ship/SKILL.md"], ["skill:ship", "skill:acme:ship"], {"/acme/ship/SKILL.md": "skill:acme:ship"}),
        (
            ["/p/.claude/commands/ship.md", "/p/notes/test.md"],
            ["skill:ship", "skill:test"],
            {"/p/.claude/commands/ship.md": "skill:ship"},
        ),
        *(
            ([path], [label, "skill:other:review", "skill:review"], {path: label})
            for path, label in [
                ("/p/.claude/commands/git/review.md", "skill:git:review"),
                ("/plugins/kit/commands/git/review.md", "skill:kit:git:review"),
                ("/p/.claude/skills/git:review/SKILL.md", "skill:git:review"),
                ("/plugins/kit/skills/git-review/SKILL.md", "skill:kit:git:review"),
            ]
        ),
        (["/s/a-b/SKILL.md"], ["skill:a:b", "skill:a-b"], {"/s/a-b/SKILL.md": "skill:a-b"}),
    ],
)
def test_a_note_is_the_catalogues_only_where_no_other_could_be(paths, labels, linked):
    assert link(paths, labels) == linked


def test_trying_a_prompt_shows_scores_words_and_hook_rules_and_writes_nothing(project):
    project.configure("[rules.r]\nevent = 'UserPromptSubmit'\npattern = 'today'\nmessage = 'No rush.'")
    before = contents(project.folder)
    assert project.command("try", "Round the INVOICE, today; no planes", "--json") == {
        "machine": False,
        "named": [{"note": project.note("invoices.md"), "score": 3, "words": ["Round", "INVOICE"]}],
        "not_named": [{"note": project.note("travel.md"), "score": 1, "words": ["planes"]}],
        "hook_rules": [{"rule": "r", "action": "warn", "message": "No rush."}],
    }
    assert "Would name 1 note(s) (min_score 1, max_notes 3)" in project.command("try", "planes", "--min-score", 1)
    assert "machine marker" in project.command("try", "<task-notification> invoice")
    assert contents(project.folder) == before
