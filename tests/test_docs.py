"""Every `census` command that the manual gives in a block is run, in its page's order, on synthetic data."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from census import Study, cli
from census.demo.with_hook import generate
from census.demo.without_hook import generate_sessions, project_files
from census.hooks.client_settings import command_line
from census.hooks.install import project_data
from census.protocol.file import parse_protocol
from census.protocol.keys import Protocol
from tests.support import offered
from tests.support.claude import Chat
from tests.support.judge_server import SPEC
from tests.support.raters import answer_rows, client_of
from tests.support.studies import census, remote

ROOT = Path(__file__).parent.parent
PATHS = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
PAGES = {name: path.read_text(encoding="utf-8") for name, path in PATHS.items()}
STARTS_JUDGED = ("bundles.md", "commands.md", "labels.md", "replay.md", "report.md", "rows.md", "team.md")
WITH_NO_HOOK = ("catalogue.md", "daily.md", "publish.md", "replay.md", "rules.md", "run.md")
IN_THE_DEMO = ("README.md", "fix.md", "read.md")

CLAUDE = """
import json, sys
given = json.load(sys.stdin)
reply = {"verdicts": [{"row": row["row"], "relevant": []} for row in given]} if "row" in given[0] else {"proposals": []}
print(json.dumps({"subtype": "success", "structured_output": reply}))
"""


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(text):
    lines = (line for block in blocks(text, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True) for line in lines if line.startswith("census ")]


def answer(row):
    if "passages" in row:
        return {"answer": "instruction" if len(row["passages"]) == 1 else "different"}
    if row["catalogue"] and "work" in row:
        return {"rules": []}
    if row["catalogue"]:
        return {"relevant": ["march_incident.md"] if len(row["prompt"]) % 2 else []}
    if "work" in row:
        return {"answer": "cannot tell"}
    return {"relevant": row["notes"][: len(row["prompt"]) % 2], "answer": "other"}


def finish_the_page(url):
    with client_of(url) as client:
        answer_rows(client, ["no"] * 3)
        client.post("/finish")


@pytest.fixture
def project(tmp_path, server, monkeypatch):
    files = generate(experiment=True).files
    files["firings.jsonl"] = b"".join(files["firings.jsonl"].splitlines(keepends=True)[:130])
    files |= {"notes/MEMORY.md": b"- [Invoices](invoices.md): round totals\n", "notes/invoices.md": b"Round up."}
    files["bin/claude"] = f"#!{sys.executable} -S\n{CLAUDE}".encode()
    for name, data in files.items():
        if not name.startswith("transcripts/") or Path(name).stem.encode() in files["firings.jsonl"]:
            path = tmp_path / name.replace("transcripts/", "client/projects/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    (tmp_path / "bin/claude").chmod(0o700)
    server.decide = answer
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "client"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setattr("webbrowser.open", finish_the_page)
    return tmp_path


def take_the_hook_away(project):
    shutil.rmtree(project / "client/projects")
    notes = {name.replace("memory/", "notes/"): text.encode() for name, text in project_files().items()}
    transcripts = {f"client/projects/{name}": data for name, data in generate_sessions().transcripts.items()}
    for name, data in (notes | transcripts).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(data)


def work_a_session(project):
    """What the client does between the install and the next command."""
    transcript = project / "client/projects/s.jsonl"
    for event in ("UserPromptSubmit", "SessionEnd"):
        payload = {
            "hook_event_name": event,
            "session_id": "s",
            "prompt": "invoices",
            "transcript_path": str(transcript),
        }
        subprocess.run(command_line(project_data(project).root), input=json.dumps(payload).encode(), check=True)
        Chat().wait(days=70).fire("invoices", "invoices.md").say().save(transcript.parent)


def fill_in(path):
    book = openpyxl.load_workbook(path)
    for row in book.active.iter_rows(min_row=2):
        row[3].value = "no"
    book.save(path)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for `claude` is a script")
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if commands(text)])
def test_the_documented_commands_run(page, project, server, monkeypatch, capfd):
    if page in IN_THE_DEMO:
        census("demo", cwd=project)
        monkeypatch.chdir(project / "census-demo")
    if page in WITH_NO_HOOK:
        take_the_hook_away(project)
    if page in (*STARTS_JUDGED, "judges.md", "run.md"):
        Study().freeze(() if page in WITH_NO_HOOK else "firings.jsonl", "claude")
    if page in STARTS_JUDGED:
        Study().judge(remote(server))
        Study().join()
    for words in commands(PAGES[page]):
        given = {"http://127.0.0.1:8080/v1": f"{server.url}/v1", "FOLDER": "client/projects"}
        monkeypatch.setattr(sys, "argv", [given.get(word, word) for word in words])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        said = capfd.readouterr().err
        assert not ended.value.code, f"{words}: {said}"
        assert said.splitlines()[-1].startswith("Next: "), words
        if words[1:3] == ["hook", "install"]:
            work_a_session(project)
        if words[1:3] == ["labels", "export"]:
            fill_in(words[3])


def test_the_first_pages_show_lines_that_the_demo_prints(tmp_path):
    printed = " ".join(census("demo", cwd=tmp_path).stdout.split())
    shown = [line for page in IN_THE_DEMO for block in blocks(PAGES[page], "text") for line in block.splitlines()]
    assert shown
    assert [line for line in shown if line.strip() not in printed] == []


def test_the_documented_python_runs(project, capsys):
    Study().freeze("firings.jsonl", "claude")
    for code in (code for text in PAGES.values() for code in blocks(text, "python")):
        exec(code, {})
    assert Study("my-study").status().passes[0].judge == SPEC


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if blocks(text, "toml") and name != "hooks.md"])
def test_the_documented_protocols_are_valid(page):
    for block in blocks(PAGES[page], "toml"):
        assert parse_protocol(block.encode(), page) != Protocol()


def test_every_command_is_documented_and_has_an_example():
    for name, command in offered.commands():
        assert f"`{name}" in PAGES["commands.md"]
        assert f"Example: {name}" in command.help


def test_every_key_of_the_protocol_is_documented():
    manual = "".join(PAGES.values())
    for table in Protocol.__struct_fields__:
        default = getattr(Protocol(), table)
        for key in [f"{table}.{key}" for key in getattr(default, "__struct_encode_fields__", ())] or [table]:
            assert f"`{key}" in manual


def test_every_link_leads_somewhere():
    for name, text in PAGES.items():
        for target, _, heading in (
            link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", re.sub("`[^`\n]*`", "", text))
        ):
            path = PATHS[name].parent / (target or name)
            assert path.exists(), f"{name}: {target}"
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if heading else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert not heading or heading in anchors, f"{name}: {target}#{heading}"
