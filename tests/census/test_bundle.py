"""What a bundle holds, and what it leaves out."""

import json
import shutil
import zipfile
from datetime import timedelta

import pytest

from census import InputError, Listener, Study
from tests.support.catalogues import Told
from tests.support.claude import START, Chat, write_lines
from tests.support.forgery import differences, forge, swap, unpacked
from tests.support.judge_server import by_stem
from tests.support.studies import amend, contents, frozen_from, remote


def leaks(archive, *words):
    with zipfile.ZipFile(archive) as packed:
        held = b"".join(name.encode() + packed.read(name) for name in packed.namelist()).lower()
    return [word for word in words if word.lower().encode() in held]


def test_a_second_run_changes_nothing_and_a_bundle_has_the_same_bytes_each_time(frozen, tmp_path, server):
    frozen.run(options=remote(server))
    first, before = frozen.bundle(tmp_path / "a.zip"), contents(frozen.path)
    frozen.run(tmp_path / "log.jsonl", tmp_path / "transcripts", remote(server))
    assert (contents(frozen.path), frozen.bundle(tmp_path / "b.zip")) == (before, first)
    shutil.rmtree(frozen.path / "reports")
    frozen.report()
    after = contents(frozen.path)
    assert [path.name for path in before if after[path] != before[path]] == ["ledger.jsonl"]


def test_a_hooks_study_gives_away_no_text_pattern_or_group_name(tmp_path, server):
    chats = [Chat(f"session-{n}", cwd=f"/srv/{('okapi', 'quagga')[n % 2]}", version=f"2.1.35{n % 2}") for n in range(6)]
    for n, chat in enumerate(chats):
        chat.fire(f"About wombat (job {n})", "drawer/wombat.md", squad=("numbats", "ibises")[n % 2]).say()
    protocol = "[privacy]\npaths = ['/payroll/']\n[log]\ngroups = ['squad']\n[questions.applied]"
    study = frozen_from(tmp_path, *chats, protocol=protocol, evidence=True)
    assert len(study.run(options=remote(server)).results.breakdowns) == 3
    study.bundle(out := tmp_path / "b.zip")
    shutil.rmtree(study.path)
    names = "okapi", "quagga", "2.1.351", "squad", "numbats", "ibises", "wombat", "drawer", "payroll", "session-1"
    assert leaks(out, *names, "(job ", "because-of-the-stem", "dummy-key", "127.0.0.1", str(tmp_path)) == []
    assert differences(Study(out)) == ""


@pytest.fixture
def catalogue(tmp_path, server):
    """Judged on its notes and on its written rules, with a session of another project that has no prompt."""
    told = {"skills": {"wombat": "Digs burrows"}, "text": "# Etiquette\n\n- Greet visitors from Zanzibar\n"}
    chats = [Told(f"session-{n}", n, cwd=f"/srv/{('okapi', 'quagga')[n % 2]}", **told) for n in range(6)]
    for n, chat in enumerate(chats):
        chat.ask(f"A wombat (job {n})").loads("wombat").shell("echo not Zanzibar").say()
    stranger = Told("stranger", text="- Plan the MERGER\n").ask("<task-notification>MERGER").shell("echo MERGER")
    protocol = "[catalogue]\nexclude = ['platypus']\n[rules]\nexclude = ['echidna']\n[questions.applied]"
    server.decide = lambda row: by_stem(row) if row["catalogue"] else {"answer": "cannot tell"}
    study = frozen_from(tmp_path, *chats, stranger, log=False, evidence=True, protocol=protocol)
    study.run(options=remote(server))
    study.judge(remote(server), question="rules")
    assert (study.report().find("rule_followed", "all").n, study.report().find("needed_seen", "all").n) == (6, 6)
    return study


def test_a_catalogue_study_gives_away_no_name_description_or_rule_and_verifies(catalogue, tmp_path):
    words = (
        "wombat",
        "burrows",
        "Etiquette",
        "Zanzibar",
        "okapi",
        "staging's",
        "port.md",
        "platypus",
        "echidna",
        "(job ",
    )
    catalogue.bundle(tmp_path / "b.zip")
    catalogue.bundle(tmp_path / "text.zip", with_text=True)
    assert (leaks(tmp_path / "b.zip", *words), leaks(tmp_path / "text.zip", *words, "MERGER")) == ([], list(words))
    assert [differences(Study(tmp_path / name)) for name in ("study", "b.zip", "text.zip")] == ["", "", ""]
    opened = unpacked(tmp_path / "b.zip", tmp_path / "open")
    forge(opened.path, "judging/rules-1/verdicts.jsonl", lambda data: data.replace(b',"broken":[0]', b""))
    assert "rule_followed" in differences(opened)


@pytest.fixture
def excerpted(tmp_path):
    """The stranger is in both snapshots, and has a row in the log that names no note."""
    ours, stranger = Chat("ours").fire("one", "a.md").read("/work/a.md"), Told("stranger", cwd="/other", text="MERGER")
    stranger.ask("a confidential MERGER").logged("a confidential MERGER").shell("export KEY=MERGER")
    frozen_from(tmp_path, ours, stranger, evidence=True)
    study = frozen_from(tmp_path, ours.fire("two", "b.md").say(), stranger.shell("echo MERGER"), evidence=True)
    study.bundle(tmp_path / "b.zip", with_text=True)
    return tmp_path / "b.zip"


def test_with_text_a_session_with_no_row_is_left_out_and_the_rest_verifies(excerpted):
    assert leaks(excerpted, "MERGER", "stranger", "/other", "/work/a.md") == ["/work/a.md"]
    verification = Study(excerpted).verify()
    assert (verification.differences, verification.not_compared) == ([], ["report.html and the operator's tables"])


@pytest.mark.parametrize(
    ("edit", "said"),
    [(swap(b"/work/a.md", b"/work/b.md"), "not the one that was frozen"), (lambda _: b"\n\n", "leaves out a session")],
)
def test_an_excerpt_can_hide_nothing_of_a_session_that_has_a_row(excerpted, tmp_path, edit, said):
    opened = unpacked(excerpted, tmp_path / "open")
    forge(opened.path, "excerpts/frozen/snapshot-1/transcripts.jsonl", edit)
    assert said in differences(opened)


@pytest.mark.parametrize("rule", ["prompts = ['one']", "prompts = ['aside']", "paths = ['/pay/']", "sessions = ['x']"])
def test_with_text_is_refused_where_a_rows_session_is_sensitive_and_nothing_is_written(tmp_path, rule):
    chat = Chat("x").fire("one", "a.md").prompt("an aside").read("/work/pay/x")
    study = frozen_from(tmp_path, chat, protocol=f"[privacy]\n{rule}")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="sensitive"):
        study.bundle(tmp_path / "b.zip", with_text=True)
    assert contents(tmp_path) == before


def test_with_text_a_sensitive_session_with_no_row_is_only_left_out(tmp_path):
    chats = Chat("x").prompt("hello").read("/work/pay/SALARIES"), Chat("y").fire("go", "a.md").say()
    frozen_from(tmp_path, *chats, protocol="[privacy]\npaths = ['/pay/']").bundle(tmp_path / "b.zip", with_text=True)
    assert (leaks(tmp_path / "b.zip", "SALARIES"), differences(Study(tmp_path / "b.zip"))) == ([], "")


def test_with_text_the_sensitive_rows_of_an_excluded_snapshot_forbid_it_too(tmp_path):
    study = frozen_from(tmp_path, Chat("y").fire("go", "a.md").say())
    study.freeze(write_lines(tmp_path / "more.jsonl", Chat("x").fire("SALARIES", "a.md").log), name="more")
    amend(study, "exclude = ['more']\n[privacy]\nprompts = ['SALARIES']")
    with pytest.raises(InputError, match="sensitive"):
        study.bundle(tmp_path / "b.zip", with_text=True)


def test_a_row_that_yields_to_another_snapshots_is_said_to_be_unchecked_without_the_text(tmp_path):
    chat = Chat(start=START + timedelta(days=1)).fire("logged", "notes/a.md").say()
    frozen_from(tmp_path, chat, log=False)
    frozen_from(tmp_path, chat).bundle(tmp_path / "b.zip")
    verification = Study(tmp_path / "b.zip").verify()
    assert (verification.ok, verification.not_compared[1:]) == (True, ["the leaving out of 1 of the frozen rows"])


class Notes(Listener):
    def __init__(self):
        self.said = ""

    def note(self, message):
        self.said += message


@pytest.mark.parametrize(
    ("licence", "warning"), [("CC-BY-4.0", ""), (None, "states no licence"), ("my own terms", "not recognise")]
)
def test_the_licence_reaches_the_archives_files_or_its_absence_is_told(tmp_path, licence, warning):
    protocol = f"[report]\nlicence = '{licence}'" if licence else ""
    study = Study(frozen_from(tmp_path, Chat().fire("go", "a.md").say(), protocol=protocol).path, notes := Notes())
    study.bundle(tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as packed:
        assert json.loads(packed.read(".zenodo.json")).get("license") == licence
        assert (f'license: "{licence}"' in packed.read("CITATION.cff").decode()) == bool(licence)
        assert (b"stated no licence" in packed.read("README.md")) == (not licence)
    assert (warning in notes.said, "licence" in notes.said) == (True, bool(warning))
