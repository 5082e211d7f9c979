import json
from collections import Counter

import pytest
import typer
from typer.testing import CliRunner

from census.commands.records import month
from census.hooks.install import project_data
from census.hooks.records import backfill
from frozen.errors import InputError, Stopped
from judging.judges.interface import Failure, RawReply
from tests.census.hooks.transcript import Session

RULES = {"may-calm": {"tabs": 2}, "may-rough": {"tabs": 1, "a|<b>": 4}, "may-secret": {"tabs": 2}}


@pytest.fixture
def run(tmp_path):
    logs, hook_data = tmp_path / "logs", project_data(tmp_path)
    (tmp_path / ".census").mkdir()
    hook_data.write("hooks.toml", b"[privacy]\npaths = ['/salaries/']")
    Session("december", "2025-12-15T12:00:00+00:00").prompt("go").reply().write(logs)
    Session("january", "2026-01-15T12:00:00+00:00").prompt("go").reply().reply().write(logs)
    Session("april", "2026-04-15T12:00:00+00:00").prompt("go").reply(output=100).write(logs)
    Session("may-calm").prompt("go").call("Write", file_path="src/a.py").call("Write", file_path="src/b.py").write(logs)
    rough = Session("may-rough").prompt("go").prompt("No, sample").prompt("Wrong!").prompt("I told you")
    rough.reply(model="haiku").write(logs)
    Session("may-secret").prompt("go").call("Write", file_path="salaries/a.csv").write(logs)
    for session, fired in (RULES | {"lost": {"tabs": 1}}).items():
        for rule in Counter(fired).elements():
            hook_data.append(
                "activity.jsonl", {"time": "2026-05-15T12:00:00Z", "session": session, "kind": "rule", "rule": rule}
            )
    backfill(hook_data, [logs], save=True)
    app = typer.Typer()
    app.command()(month)
    return lambda *arguments: CliRunner().invoke(app, [*arguments, "--project", str(tmp_path)], catch_exceptions=False)


class Drafter:
    name = "anthropic:test"

    def __init__(self, monkeypatch, answer):
        self.answer, self.requests = answer, []
        monkeypatch.setattr("census.hooks.month.open_judge", lambda *_: self)

    def prepare(self):
        return []

    def ask(self, request):
        self.requests.append(request)
        return self.answer


def test_the_latest_month_is_summed_up_and_filed(run, tmp_path):
    found = json.loads(run("--json").stdout)
    assert found == json.loads((tmp_path / ".census/months/2026-05.json").read_bytes())
    totals = {
        "sessions": 3,
        "user_prompts": 6,
        "assistant_turns": 4,
        "corrections": 3,
        "rules_fired": 9,
        "deliverables": 1,
    }
    assert totals.items() <= found["totals"].items()
    assert found["models"] == [{"name": "opus", "k": 3, "n": 4}, {"name": "haiku", "k": 1, "n": 4}]
    assert found["areas"] == [{"name": "(sensitive)", "k": 1, "n": 3}, {"name": "src", "k": 1, "n": 3}]
    assert found["most_recurrent_rule"] == {"rule": "tabs", "fired": 5, "sessions": 3}
    assert found["repeated_rules"] == [{"rule": "a|<b>", "session": "may-rough", "fired": 4}]
    assert [one["session"] for one in found["high_friction"]] == ["may-rough"]
    assert {"total": "output_tokens", "before": 100, "now": 40, "difference": -60} in found["change"]
    assert found["unrecorded_sessions"] == 1


def test_a_private_path_that_is_added_later_hides_the_folders_of_recorded_sessions(run, tmp_path):
    (tmp_path / ".census/hooks.toml").write_text("[privacy]\npaths = ['/src/']")
    assert json.loads(run("--json").stdout)["areas"] == [{"name": "(sensitive)", "k": 2, "n": 3}]


def test_the_page_shows_the_same_numbers_with_names_escaped(run):
    page = run().stdout
    for line in (
        "| sessions | 3 | 1 | +2 |",
        "| opus | 3 | 75.0% |",
        r"| a\|\<b\> | may-rough | 4 |",
        "Most recurrent: tabs.",
    ):
        assert line in page.splitlines()
    assert "1 session(s) had prompts this month but have no record" in page


def test_january_is_compared_with_december_and_an_unrecorded_month_with_nothing(run):
    change = json.loads(run("2026-01", "--json").stdout)["change"]
    assert {"total": "assistant_turns", "before": 1, "now": 2, "difference": 1} in change
    assert json.loads(run("2026-04", "--json").stdout)["change"] is None


def test_a_session_that_is_stored_and_in_the_transcripts_counts_once(run, tmp_path):
    Session("may-new").prompt("go").write(tmp_path / "logs")
    assert json.loads(run("--json", "--transcripts", str(tmp_path / "logs")).stdout)["totals"]["sessions"] == 4


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["2026-13"], "YYYY-MM"),
        (["2026-03"], "There are records for 2025-12, 2026-01, 2026-04, 2026-05"),
        (["--propose"], "none is chosen for you"),
        (["--propose", "--judge", "local"], "a model that writes"),
        (["--judge", "anthropic:x"], "are for --propose"),
    ],
)
def test_bad_usage_is_refused_with_a_remedy(run, arguments, said):
    with pytest.raises(InputError, match=said):
        run(*arguments)


def test_proposals_come_from_signals_alone_and_must_cite_one(run, monkeypatch, tmp_path):
    drafts = [{"signal": "S2", "proposal": "Use <b>haiku</b>\x1b more"}, {"signal": "S99", "proposal": "Invented"}]
    drafter = Drafter(monkeypatch, RawReply(json.dumps({"proposals": drafts})))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    page = run("--propose", "--judge", "anthropic:test").stdout
    [request] = drafter.requests
    assert "Hook rule tabs fired 5 times in 3 sessions" in request.user
    assert not any(private in request.user for private in ("sample", "may-", "salaries", "a.py", "/work"))
    assert "1. Use \\<b\\>haiku\\</b\\>\\\\x1b more\n   - S2: Model opus gave 3 of 4 replies" in page
    assert "Invented" not in page
    assert json.loads((tmp_path / ".census/months/2026-05-proposals.json").read_bytes())["dropped"] == 1
    assert all(path.read_bytes() == data for path, data in before.items())


@pytest.mark.parametrize(
    "answer",
    [RawReply('{"proposals": []}', "max_tokens"), RawReply("Sure!"), RawReply(failure=Failure("http_500", "retry"))],
)
def test_a_failed_draft_is_an_error_and_the_month_is_still_filed(run, monkeypatch, tmp_path, answer):
    Drafter(monkeypatch, answer)
    with pytest.raises(Stopped):
        run("--propose", "--judge", "anthropic:test")
    assert sorted(path.name for path in (tmp_path / ".census/months").iterdir()) == ["2026-05.json", "2026-05.md"]
