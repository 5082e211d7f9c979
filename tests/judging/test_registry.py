import json
import subprocess
import sys

import pytest

from census import InputError, JudgeOptions, Study
from judging.judges import local, registry
from judging.judges.claude_settings import Destination
from tests.support.studies import counts, remote, write_inputs

HEAVY = {"anthropic", "httpx2", "numpy", "onnxruntime", "tokenizers", "huggingface_hub"}


def imported_by(program):
    command = [sys.executable, "-c", f"{program}\nimport sys; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_every_form_of_spec_is_named_in_a_refusal():
    with pytest.raises(
        InputError, match=r"local, local:MODEL, anthropic:MODEL, claude-cli:MODEL, codex-cli, .* or openai:MODEL"
    ):
        JudgeOptions("anthropic")


def test_listing_the_judges_loads_none_of_their_libraries():
    assert not HEAVY & imported_by("from judging.judges.registry import offers; offers()")


def test_a_rerun_with_nothing_to_ask_loads_no_judges_library(judged):
    assert not HEAVY & imported_by(f"import census; assert not census.Study({str(judged.path)!r}).judge().requests")


def test_only_remote_judges_that_need_nothing_more_are_called_ready(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert registry.ready_remote_specs() == ["anthropic:claude-sonnet-5-6"]
    assert registry.offers()[2].endswith("ANTHROPIC_API_KEY is set")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert registry.ready_remote_specs() == []
    needs = [line.partition("  needs ")[2] for line in registry.offers()[2:]]
    assert needs == [
        "ANTHROPIC_API_KEY, not set",
        "`claude`, not found",
        "`codex`, not found",
        "a llama.cpp, Ollama or vLLM server",
    ]


def test_without_the_local_judge_a_run_still_reports_and_says_what_to_do(tmp_path, server, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None if name == "onnxruntime" else name)
    study, notes = Study(tmp_path / "study"), []
    study.listener.note = notes.append
    ran = study.run(*write_inputs(tmp_path), JudgeOptions("local"))
    assert (ran.judged, counts(ran.results, "opened")) == ([], (17, 60))
    assert any("lacks onnxruntime" in note and "--judge" in note for note in notes)
    with pytest.raises(InputError, match=r"\[local\]"):
        study.judge(JudgeOptions("local"))
    assert study.run(options=remote(server)).judged[0].name == "relevance-1"


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    return lambda **env: (tmp_path / "settings.json").write_text(json.dumps({"env": env}), encoding="utf-8-sig")


@pytest.mark.parametrize("env", [{"ANTHROPIC_BASE_URL": "http://me:pw@127.0.0.1:9"}, {"CLAUDE_CODE_USE_BEDROCK": "1"}])
def test_someone_whose_claude_goes_elsewhere_must_say_where_the_rows_go(settings, env):
    settings(**env)
    with pytest.raises(InputError, match="--base-url") as refusal:
        list(Destination(None).remarks())
    (remark,) = Destination("http://127.0.0.1:8").remarks()
    assert "does not use that file" in remark and "pw" not in remark + str(refusal.value)


@pytest.mark.parametrize("file", [".claude/settings.json", ".claude.json"])
def test_the_users_settings_are_found_in_their_home_and_a_key_helper_is_named(settings, tmp_path, monkeypatch, file):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text("{ torn")
    same = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:8/", "CLAUDE_CODE_USE_BEDROCK": "False"}
    (tmp_path / file).write_text(json.dumps({"env": same, "apiKeyHelper": "key.sh"}))
    (remark,) = Destination("http://127.0.0.1:8").remarks()
    assert remark.startswith(f"The key that {tmp_path / file} gives is not used")


def test_a_named_url_switches_off_a_cloud_provider_and_no_key_is_written_down(settings, monkeypatch):
    settings(ANTHROPIC_API_KEY="dummy-of-the-file")
    monkeypatch.setenv("CLAUDE_CODE_USE_VERTEX", "1")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-of-the-shell")
    named, unnamed = Destination("http://127.0.0.1:8"), Destination(None)
    assert [route.variables()["CLAUDE_CODE_USE_VERTEX"] for route in (named, unnamed)] == ["", "1"]
    assert (named.url, unnamed.url, named.variables()["ANTHROPIC_API_KEY"]) == ("http://127.0.0.1:8", None, "")
    assert (str(named), str(unnamed)) == (named.url, "the service that CLAUDE_CODE_USE_VERTEX selects")
    unused, billed = named.remarks()
    assert "is not used" in unused and "ANTHROPIC_AUTH_TOKEN is set" in billed
    assert "dummy" not in f"{named.variables()}{unused}{billed}"
