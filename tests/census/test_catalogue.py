import json
import re
import zipfile

import pytest

from census import Study
from census.population.rows import public_rows
from frozen.errors import InputError
from judging.blind import MAX_ENTRIES
from reports.names import Names
from reports.sections.report import Contents
from tests.support.catalogues import INDEX, MEMORY, Told, old_client
from tests.support.codex import Rollout
from tests.support.git import write_files
from tests.support.judge_server import catalogue_in
from tests.support.studies import caveats, census, counts, frozen_from, remote


def study_of(folder, *sessions, log=False, **options):
    return frozen_from(folder, *sessions, log=log, **options)


def results_of(study, server):
    return study.run(options=remote(server)).results


def by_name(study, results, *fields):
    names = [name.rpartition("/")[2] for name in public_rows(study.state()).note_names]
    return {names[note.number]: tuple(getattr(note, field) for field in fields) for note in results.notes_in("all")}


def notes_at(study):
    return {row.prompt: sorted(name.rpartition("/")[2] for name in row.notes) for row in study.export()}


def office():
    first = Told("a").ask("totals please").loads("totals").say().ask("totals and port now").say()
    first.ask("go on").read(f"{MEMORY}/port.md").say()
    second = Told("b", 1).ask("deploy it").say().ask("now deploy").shell("cat docs/deploy.md").say()
    return first, second.ask("totals too").say().prompt("<task-notification>totals</task-notification>").say()


def test_needs_and_sightings_are_counted_by_pair_by_kind_and_by_note(tmp_path, server):
    study = study_of(tmp_path, *office())
    results = results_of(study, server)
    wanted = {
        "needed": (5, 6),
        "needed.skill": (3, 6),
        "needed_seen": (3, 6),
        "needed_seen.skill": (2, 3),
        "needed_seen.memory": (0, 1),
        "needed_seen.link": (1, 2),
        "loaded_unneeded": (1, 3),
        "loaded_unneeded.memory": (1, 1),
    }
    assert {id: counts(results, id) for id in wanted} == wanted
    assert by_name(study, results, "needed", "seen", "missed", "loaded_unneeded", "prompts", "sessions") == {
        "skill:totals": (3, 2, 1, 0, 6, 2),
        "skill:slides": (0, 0, 0, 0, 6, 2),
        "port.md": (1, 0, 1, 1, 6, 2),
        "deploy.md": (2, 1, 1, 0, 6, 2),
    }
    assert by_name(study, results, "tokens")["skill:slides"] == (6,)  # "- slides: Make a deck" has 21 characters.
    assert results.find("needed_named", "all") is None


def test_every_line_that_names_a_file_describes_it_unless_that_line_is_private(tmp_path, server):
    lines = ["The reasons are in docs/deploy.md.", "Read docs/deploy.md before a deploy.", "Ann wrote docs/deploy.md."]
    session = Told("a", text="".join(f"- {line}\n" for line in lines)).ask("deploy it").say()
    results_of(study_of(tmp_path, session, protocol="[privacy]\nprompts = ['Ann']\n"), server)
    abouts = catalogue_in(server.requests[0])
    assert abouts["deploy.md"].splitlines() == lines[:2]


def test_a_bundle_verifies_and_holds_no_name_or_description(tmp_path, server):
    study = study_of(tmp_path, *office())
    results_of(study, server)
    study.bundle(tmp_path / "b.zip")
    assert study.verify().ok
    assert Study(tmp_path / "b.zip").verify().ok
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        everything = b"".join(map(bundle.read, bundle.namelist()))
    assert [
        word for word in (b"slides", b"Make a deck", b"port.md", b"deploy.md", b"/work") if word in everything
    ] == []
    rows = [json.loads(line) for line in (study.path / "reports/rows.jsonl").read_text().splitlines()]
    assert sorted(len(row["notes"]) for row in rows) == [0, 0, 0, 0, 0, 4]


def test_the_judge_gets_the_projects_union_and_code_sets_aside_what_was_not_in_force(tmp_path, server):
    before = Told("a", skills={"totals": "Old words"}).ask("slides early").say()
    after = Told("b", 1).ask("slides late").say()
    other = Told("c", skills={"secret": "Another project's"}, index=None, cwd="/other").ask("hello").say()
    results = results_of(study_of(tmp_path, before, after, other), server)
    offered = {
        row["prompt"]: catalogue_in(r) for r in server.requests for row in json.loads(r["messages"][-1]["content"])
    }
    assert offered["slides early"] == offered["slides late"]
    assert (offered["slides early"]["skill:totals"], "skill:secret" in offered["slides early"]) == (
        "Add up an invoice",
        False,
    )
    assert counts(results, "needed") == (1, 3)


def test_what_arrives_during_a_turn_is_in_force_from_the_next_prompt(tmp_path):
    chat = Told(index=None, text=None, skills={"totals": "x"}).ask("first").read("/work/api/a.py")
    nested = {"path": "/work/api/CLAUDE.md", "type": "Project", "content": "See errors/codes.md"}
    chat.add("attachment", attachment={"type": "nested_memory", "path": nested["path"], "content": nested})
    chat.lists({"api": "y"}, initial=False).say().ask("second").say()
    assert notes_at(study_of(tmp_path, chat)) == {
        "first": ["skill:totals"],
        "second": ["codes.md", "skill:api", "skill:totals"],
    }


def test_a_typed_skill_is_no_row_and_is_counted_apart(tmp_path, server):
    chat = Told().types("totals").say().ask("totals again").say().ask("slides now").say()
    results = results_of(study_of(tmp_path, chat), server)
    assert (counts(results, "needed_seen"), counts(results, "needed_seen.untyped")) == ((1, 2), (0, 1))
    assert [skill.times for skill in results.catalogue.typed] == [1]


def test_a_worktrees_sessions_share_their_projects_notes(tmp_path, server):
    tree = Told("b", cwd="/work/.claude/worktrees/fix").ask("deploy").shell("cat docs/deploy.md").say()
    study = study_of(tmp_path, Told("a").ask("deploy now").say(), tree)
    assert by_name(study, results_of(study, server), "needed", "seen")["deploy.md"] == (2, 1)
    assert [(project.project, project.sessions) for project in study.catalogue()] == [("/work", 2)]


def test_a_prompt_with_no_known_catalogue_is_unknown_and_is_never_sent(tmp_path, server):
    skills_only = Told("b", 1, index=None, text=None, version="2.1.100").ask("totals").say()
    results = results_of(study_of(tmp_path, old_client("a").ask("old totals").say(), skills_only), server)
    assert {row["prompt"] for row in server.rows} == {"totals"}
    needed, memory = results.find("needed", "all"), results.find("needed.memory", "all")
    assert ((needed.k, needed.n, needed.missing), (memory.n, memory.missing)) == ((1, 1, 1), (0, 2))
    assert results.catalogue.unknown == {"skills": 1, "instructions": 2}
    assert "catalogue_unknown" in caveats(results)


@pytest.fixture
def clone(tmp_path):
    files = {
        "CLAUDE.md": "Before a deploy, read docs/deploy.md.",
        "docs/deploy.md": "Deploy slowly.",
        ".claude/skills/totals/SKILL.md": "---\ndescription: Add up\n---\nRound once.",
        ".claude/skills/newer/SKILL.md": "---\ndescription: Written later\n---\nNew.",
    }
    return write_files(tmp_path / "clone", files)


def test_supplied_notes_fill_only_what_a_transcript_lacks_and_are_one_note_in_every_checkout(tmp_path, server, clone):
    ana = old_client("a", cwd="/ana/shop").ask("deploy this").read("/ana/shop/docs/deploy.md").say()
    ben = old_client("b", cwd="/ben/shop").ask("deploy that").read("/ben/shop/vendor/docs/deploy.md").say()
    study = study_of(tmp_path, ana, ben, Told("c", text=None).ask("newer").say(), notes=[clone])
    assert notes_at(study)["deploy this"] == ["deploy.md", "skill:newer", "skill:totals"]
    assert notes_at(study)["newer"] == ["port.md", "skill:slides", "skill:totals"]
    results = results_of(study, server)
    assert by_name(study, results, "needed", "seen")["deploy.md"] == (2, 1)
    assert (results.catalogue.supplied, "notes_supplied" in caveats(results)) == (
        {"skills": 2, "instructions": 2},
        True,
    )


def test_notes_that_lie_in_one_of_the_projects_are_for_that_project_alone(tmp_path, clone):
    sessions = old_client("a", cwd=str(clone)).ask("here").say(), old_client("b", cwd="/other").ask("there").say()
    study = study_of(tmp_path, *sessions, notes=[clone / "CLAUDE.md"])
    assert notes_at(study) == {"here": ["deploy.md", "skill:newer", "skill:totals"], "there": []}


def test_a_daily_run_asks_only_the_new_prompts_though_the_notes_have_changed(tmp_path, server, clone):
    study = study_of(tmp_path, old_client("a").ask("totals on monday").say(), notes=[clone])
    study.judge(remote(server))
    (clone / "CLAUDE.md").write_text("Read docs/another.md first. Before a deploy, read docs/deploy.md.")
    write_files(clone, {"docs/another.md": "First."})
    old_client("b", 1).ask("another on tuesday").say().save(tmp_path / "transcripts")
    server.requests.clear()
    study.freeze((), tmp_path / "transcripts", notes=[clone])
    study.judge(remote(server))
    assert [row["prompt"] for row in server.rows] == ["another on tuesday"]
    assert {prompt: "another.md" in notes for prompt, notes in notes_at(study).items()} == {
        "totals on monday": False,
        "another on tuesday": True,
    }
    assert counts(study.report(), "needed") == (2, 2)


def test_excluding_an_entry_costs_nothing_and_shifts_no_verdict(tmp_path, server):
    study = study_of(tmp_path, Told().ask("slides").say())
    results_of(study, server)
    server.requests.clear()
    (study.path / "study.toml").write_text("[catalogue]\nexclude = ['^skill:totals$']")
    needed = by_name(study, results_of(study, server), "needed")
    assert (needed, server.requests) == ({"skill:slides": (1,), "port.md": (0,), "deploy.md": (0,)}, [])


@pytest.mark.parametrize("protocol", ["[catalogue]\nexclude = ['^skill:totals$']", "[privacy]\nprompts = ['invoice']"])
def test_leaving_an_entry_out_or_bringing_it_back_shifts_no_outcome(tmp_path, server, protocol):
    study = study_of(tmp_path, Told().ask("slides").loads("slides").say())
    for text in ("", protocol, ""):
        (study.path / "study.toml").write_text(text)
        assert counts(results_of(study, server), "needed_seen") == (1, 1)
        assert [row.seen_notes for row in study.export()] == [["skill:slides"]]
        assert study.verify().ok


def test_no_sensitive_note_and_no_sensitive_sessions_note_reaches_a_remote_judge(tmp_path, server):
    index = f"{INDEX}- [Pay](payroll/rates.md) — who earns what\n- [Case](case.md) — the lawsuit\n"
    private = Told("private", skills={"merger": "The deal"}).ask("merger").say()
    protocol = "[privacy]\npaths = ['payroll/']\nprompts = ['lawsuit']\nsessions = ['private']"
    results_of(study_of(tmp_path, Told(index=index).ask("totals").say(), private, protocol=protocol), server)
    assert {name for request in server.requests for name in catalogue_in(request)} == {
        "skill:totals",
        "skill:slides",
        "port.md",
        "deploy.md",
    }


def test_a_hooks_recall_counts_the_prompts_on_which_it_was_silent(tmp_path, server):
    chat = Told().ask("port please").logged("port please", "memory/port.md").read(f"{MEMORY}/port.md").say()
    chat.wait(minutes=9).ask("deploy it").logged("deploy it", "memory/port.md").say()
    study = study_of(tmp_path, chat.wait(minutes=9).ask("totals").say(), log=True, catalogue=True)
    results = results_of(study, server)
    wanted = {"needed_named": (1, 3), "needed_seen.named": (1, 1), "needed_seen.unnamed": (0, 2)}
    assert {id: counts(results, id) for id in wanted} == wanted
    assert results.find("named_seen_difference", "all").value == 1
    assert by_name(study, results, "named", "unnamed")["deploy.md"] == (0, 1)


def test_applied_gets_the_needed_notes_text_and_work_that_does_not_show_the_load(tmp_path, server, clone):
    chat = Told().ask("totals").loads("totals").shell("make sum").say("Summed.").ask("deploy").shell("make ship").say()
    study = study_of(tmp_path, chat.ask("port").say(), evidence=True, notes=[clone])
    study.judge(remote(server))
    server.requests.clear()
    server.decide = lambda row: {"answer": "cannot tell"}
    assert study.judge(question="applied").unaskable == 1  # Nothing holds the text of port.md.
    assert {row["prompt"]: (row["notes"], row["note_texts"], row["work"]) for row in server.rows} == {
        "totals": (["skill:totals"], ["The text of totals."], "[ran]\nmake sum\n\nSummed."),
        "deploy": (["deploy.md"], ["Deploy slowly."], "[ran]\nmake ship\n\nDone."),
    }


def test_a_forks_copy_of_a_prompt_is_one_row_and_the_fork_keeps_the_catalogue(tmp_path):
    original, fork = Told("a").ask("first").say(), Told("b", 1)
    fork.rows = [row | {"sessionId": "b", "requestSessionId": "a"} for row in original.rows]
    study = study_of(tmp_path, fork.ask("second").say())
    original.save(tmp_path / "transcripts")
    study.freeze((), tmp_path / "transcripts")
    assert sorted((row.session, row.prompt, len(row.notes)) for row in study.export()) == [
        ("a", "first", 4),
        ("b", "second", 4),
    ]


def test_the_first_run_says_what_it_found_and_ends_with_the_command_for_a_real_judge(tmp_path):
    for chat in (*office(), old_client("c", cwd="/old").ask("hello").say()):
        chat.save(tmp_path / "t")
    done = census("run", "--transcripts", "t", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "/work: 6 prompts in 2 sessions; 2 skills, 1 memory, 1 file" in done.stdout
    assert ("--notes" in done.stderr, "Nothing here is guessed" in done.stdout) == (True, True)
    assert done.stderr.splitlines()[-1].startswith("Next: census run --judge ")
    assert "sends up to 6 prompts" in done.stderr.splitlines()[-1]


def test_a_study_can_keep_to_one_project(tmp_path):
    sessions = Told("a").ask("mine").say(), Told("b", cwd="/other").ask("not mine").say()
    assert list(notes_at(study_of(tmp_path, *sessions, project="/work"))) == ["mine"]


def test_nothing_from_a_supplied_folder_with_a_sensitive_path_enters_the_catalogue(tmp_path, clone):
    chat = old_client().ask("deploy").say()
    study = study_of(tmp_path, chat, notes=[clone, clone / "docs"], protocol="[privacy]\npaths = ['/clone/']")
    assert notes_at(study) == {"deploy": []}


def test_a_loaded_skill_that_the_supplied_notes_lack_is_reported(tmp_path, clone):
    chat = old_client().ask("go").loads("office:totals").say().ask("more").loads("office:slides").say()
    study = study_of(tmp_path, chat, notes=[clone])
    study.join()
    assert (study.catalogue()[0].unlisted_skills, study.export()[0].seen_notes) == (["office:slides"], ["skill:totals"])


def test_a_project_on_this_machine_fills_in_what_its_transcripts_lack(tmp_path, clone, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "own"))
    kept = tmp_path / "own/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(clone))
    old_client(cwd=str(clone)).ask("port").say().save(kept)
    (kept / "memory").mkdir()
    (kept / "memory/MEMORY.md").write_text(INDEX)
    assert "2 skills, 1 memory, 1 file" in census("run", "--transcripts", "claude", cwd=tmp_path).stdout


def test_the_answer_gives_a_share_only_where_it_is_sure_enough(tmp_path, server):
    few = results_of(study_of(tmp_path / "few", *office()), server)
    assert (
        Contents(few).answer.headline
        == "Too few to tell. So far, a needed skill, memory or file was seen in 3 of 6 cases."
    )
    chats = [Told(f"s{day}", day).ask(f"totals {day}") for day in range(20)]
    chats = [(chat.loads("totals") if day % 4 else chat).say() for day, chat in enumerate(chats)]
    many = results_of(study_of(tmp_path / "many", *chats), server)
    assert "the agent saw its text 75% of the time (15 of 20)" in Contents(many).answer.headline


def test_a_note_to_fix_is_named_by_as_many_folders_as_tell_it_from_the_others(tmp_path, server):
    index = "- [a](a/ops/port.md)\n- [b](b/ops/port.md)\n"
    server.decide = lambda row: {"relevant": [name for name in catalogue_in(server.requests[-1]) if ".md" in name]}
    study = study_of(tmp_path, Told(index=index).ask("all").say())
    fixes = Contents(results_of(study, server), Names(public_rows(study.state()).note_names)).answer.fixes
    assert sorted(fix.subject for fix in fixes) == ["a/ops/port.md", "b/ops/port.md", "docs/deploy.md"]


def test_a_hook_that_suggests_a_skill_gets_its_recall_from_the_transcripts_alone(tmp_path, server):
    chat = Told().ask("totals please").attach("hook_additional_context", content=["Use the totals skill."]).say()
    study = study_of(tmp_path, chat.ask("slides now").say(), catalogue=True)
    assert counts(results_of(study, server), "needed_named.skill") == (1, 2)


def test_a_hook_that_names_an_equal_of_the_best_note_has_named_the_need(tmp_path, server):
    server.decide = lambda row: {"relevant": ["skill:slides | skill:totals"]}
    chat = Told().ask("go").attach("hook_additional_context", content=["Use the totals skill."]).say()
    results = results_of(study_of(tmp_path, chat, catalogue=True), server)
    assert (counts(results, "needed_named"), counts(results, "needed_seen.named")) == ((1, 1), (0, 1))


def test_labels_on_every_row_replace_a_judge_that_missed_needs(tmp_path, server):
    chats = [Told(f"s{day}", day).ask(f"{'totals' if day < 20 else 'sums'} {day}") for day in range(30)]
    study = study_of(tmp_path, *((chat.loads("totals") if day < 15 else chat).say() for day, chat in enumerate(chats)))
    study.judge(remote(server))
    sheet = tmp_path / "labels.csv"
    sheet.write_text("id,answer,relevant_notes\n" + "".join(f"{row.id},yes,skill:totals\n" for row in study.export()))
    study.import_labels(sheet, by="construction", name="truth")
    results = study.report()
    assert counts(results, "needed_seen") == (15, 20)
    assert results.find("needed_seen_corrected", "all").value == pytest.approx(15 / 30)


def test_a_catalogue_past_the_limit_is_refused_before_anything_is_sent(tmp_path, server):
    skills = {f"skill-{number}": "x" for number in range(MAX_ENTRIES)}
    study = study_of(tmp_path, Told(skills=skills).ask("hello").say())
    with pytest.raises(InputError, match=r"2,000.*exclude"):
        study.judge(remote(server))
    assert server.requests == []


def test_a_load_that_two_prompts_share_is_not_counted_as_unneeded(tmp_path, server):
    chat = Told().ask("deploy").say().attach("queued_command", prompt="be quick", commandMode="prompt")
    study = study_of(tmp_path, chat.read("/work/docs/deploy.md").say().ask("go on").loads("slides").say())
    results = results_of(study, server)
    assert (counts(results, "loaded_unneeded"), counts(results, "needed_seen")) == ((1, 1), (1, 1))
    assert by_name(study, results, "loaded_unneeded", "loaded_shared")["deploy.md"] == (0, 2)


def test_a_linked_file_stays_an_entry_once_the_client_has_attached_it(tmp_path):
    nested = {"path": "/work/api/CLAUDE.md", "type": "Project", "content": "Be brief."}
    chat = Told(skills=None, index=None, text="For the API, read api/CLAUDE.md").ask("first").read("/work/api/a.py")
    study = study_of(tmp_path, chat.attach("nested_memory", path=nested["path"], content=nested).ask("second").say())
    study.join()
    assert [row.seen_notes for row in study.export()] == [[nested["path"]]] * 2


def test_codex_in_a_subfolder_is_told_of_the_roots_links_and_of_its_own(tmp_path):
    root = Rollout("a").agents_md("Read docs/a.md").prompt("in the root").say()
    below = Rollout("b", cwd="/work/api").agents_md("Read docs/a.md\n\nRead docs/b.md").prompt("below").say()
    alone = Rollout("c", cwd="/work/web").agents_md("Read docs/c.md").prompt("root edited").say()
    assert {row.prompt: row.notes for row in study_of(tmp_path, root, below, alone).export()} == {
        "in the root": ["/work/docs/a.md"],
        "below": ["/work/docs/a.md", "/work/api/docs/b.md"],
        "root edited": ["/work/docs/c.md"],
    }


def test_neither_codexs_notices_nor_a_quoted_listing_enter_what_it_was_told(tmp_path):
    rollout = Rollout().told("## Skills\n### Available skills\n- totals: Add up", "developer").agents_md("Be brief.")
    rollout.told("# My notes\n### Available skills\n- quoted: x").prompt("first").say()
    rollout.agents_md(
        "These AGENTS.md instructions replace all previously provided AGENTS.md instructions.\n\nBe kind."
    )
    rollout.prompt("second").say().agents_md("The previously provided AGENTS.md instructions no longer apply.")
    population = study_of(tmp_path, rollout.prompt("third").say()).state().population
    files = {row.prompt: population.catalogues.instructions(row).loaded for row in population.firings}
    texts = {prompt: [file.text for file in loaded] for prompt, loaded in files.items()}
    assert texts == {"first": ["Be brief."], "second": ["Be kind."], "third": []}
    assert {row.notes for row in population.firings} == {("skill:totals",)}


def test_a_supplied_project_gives_each_client_only_the_instruction_file_that_it_reads(tmp_path, clone):
    sessions = old_client().ask("claude").say(), Rollout().prompt("codex").say()

    def told_of_the_link(name, path):
        notes = notes_at(study_of(tmp_path / name, *sessions, notes=[path]))
        return sorted(prompt for prompt in notes if "deploy.md" in notes[prompt])

    assert told_of_the_link("a", clone) == ["claude"]
    (clone / "CLAUDE.md").rename(clone / "AGENTS.md")
    assert told_of_the_link("b", clone) == ["codex"]
    assert told_of_the_link("c", clone / "AGENTS.md") == ["claude", "codex"]


def test_notes_inside_a_project_keep_their_whole_paths(tmp_path, clone):
    (clone / "notes").mkdir()
    (clone / "notes/tone.md").write_text("Be brief.")
    study = study_of(tmp_path, old_client(cwd=str(clone)).ask("go").say(), notes=[clone / "CLAUDE.md", clone / "notes"])
    wanted = [(clone / name).as_posix() for name in ("docs/deploy.md", "notes/tone.md")]
    assert (sorted(study.export()[0].notes)[:2], study.catalogue()[0].notes["link"]) == (wanted, wanted[:1])


def test_a_link_to_a_listed_skills_own_file_is_that_skill(tmp_path):
    chat = Told(index=None, text="For invoices, read .claude/skills/totals/SKILL.md").ask("go").say()
    assert notes_at(study_of(tmp_path, chat)) == {"go": ["skill:slides", "skill:totals"]}


def test_what_a_supplied_instruction_file_imports_is_loaded_and_can_point_to_notes(tmp_path):
    (project := tmp_path / "shop").mkdir()
    for name, text in {"CLAUDE.md": "@style.md", "style.md": "Read colours.md", "colours.md": "Blue."}.items():
        (project / name).write_text(text)
    assert notes_at(study_of(tmp_path, old_client().ask("go").say(), notes=[project])) == {"go": ["colours.md"]}
