import json
import socket
import subprocess
import time
import urllib.request

import pytest

from frozen.catalogue import Described
from frozen.passes import Definition
from judging.batches import Batch, RequestBuilder
from judging.blind import BlindRow, blind_catalogue
from judging.judges.registry import open_judge
from judging.questions import NEEDED
from tests.real.scripted import Scripted

pytestmark = pytest.mark.real

JUDGE = ("judge", "--judge", "claude-cli:claude-sonnet-5-6", "--base-url")
PLANTED = ("words of a hook", "words of CLAUDE.md", "words of a mentioned file")


def test_the_client_judges_without_the_users_hooks_memory_or_mentions(office, server):
    hook = {"type": "command", "command": f"touch '{office.home}/hook-ran'; echo {PLANTED[0]}"}
    (office.home / ".claude/settings.json").write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    (office.home / ".claude/CLAUDE.md").write_text(PLANTED[1])
    (office.home / "private.txt").write_text(PLANTED[2])
    prompt = f"Invoice what is in @{office.home}/private.txt please"
    office.freeze(prompt, "Tell a joke")

    office.census(*JUDGE, server.url)

    assert {row["prompt"]: row["relevant"] for row in office.exported()} == {prompt: True, "Tell a joke": False}
    assert prompt in server.sent()
    assert [words for words in PLANTED if words in server.sent()] == []
    assert not (office.home / "hook-ran").exists()
    assert not list(office.home.glob(".claude/projects/*/*.jsonl"))

    office.claude(prompt)
    assert [words for words in PLANTED if words in server.sent()] == list(PLANTED)


@pytest.fixture
def elsewhere():
    with Scripted() as running:
        yield running
        running.shutdown()


@pytest.mark.parametrize("file", ["settings.json", ".claude.json"])
def test_nothing_goes_to_another_url_in_the_users_settings_and_the_login_is_used(office, server, elsewhere, file):
    variables = {"ANTHROPIC_BASE_URL": elsewhere.url, "ANTHROPIC_API_KEY": "dummy-key-of-the-settings"}
    (office.home / ".claude" / file).write_text(json.dumps({"env": variables, "language": "Guarani"}))
    login = {"accessToken": "dummy-login", "refreshToken": "dummy", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (office.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    del office.env["ANTHROPIC_API_KEY"]
    office.freeze("Draft the invoice")

    said = office.census(*JUDGE, server.url).stderr

    assert [row["relevant"] for row in office.exported()] == [True]
    assert (elsewhere.posts, server.credentials, "Guarani" in server.sent()) == (0, {"Bearer dummy-login"}, False)
    assert "is not used" in said
    began = (office.project / "census-study/judging/relevance-1/exchanges.jsonl").read_text().splitlines()[0]
    assert json.loads(began)["url"] == server.url

    office.claude("Left to itself, the program follows its settings")
    assert elsewhere.credentials == {"dummy-key-of-the-settings"}


def test_no_row_goes_to_a_telemetry_collector_that_the_users_shell_names(office, server, elsewhere):
    office.env |= {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "OTEL_LOG_USER_PROMPTS": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_EXPORTER_OTLP_ENDPOINT": elsewhere.url,
    }
    office.freeze("Draft the invoice")
    office.census(*JUDGE, server.url)
    assert elsewhere.posts == 0

    office.claude("Left to itself, the program reports to the collector")
    assert elsewhere.posts > 0


def test_the_client_takes_an_effort_and_a_catalogue_too_long_for_a_command_line(office, server, monkeypatch):
    for name, value in (office.env | {"CLAUDE_CODE_EFFORT_LEVEL": "max"}).items():
        monkeypatch.setenv(name, value)
    catalogue = blind_catalogue([Described(f"skill:s{number}", "A description. " * 12) for number in range(1100)])
    batch = Batch(1, (), (BlindRow("bcd", "Use s7"),), catalogue)
    request = RequestBuilder(Definition(NEEDED, "", 7, 6000, effort="low")).request(batch)

    answer = open_judge("claude-cli:claude-sonnet-5-6", server.url).ask(request)

    assert json.loads(answer.text)["verdicts"][0]["relevant"] == ["skill:s7"]
    assert len(catalogue.json) > 200_000 and server.requests[0]["system"][-1]["text"].endswith(catalogue.json)
    assert server.requests[0]["output_config"]["effort"] == "low"


@pytest.mark.parametrize(
    ("error", "exits", "advice"),
    [
        ((429, "rate_limit_error", "This request would exceed your rate limit.", {}), 1, "once it resets"),
        ((400, "invalid_request_error", "You have reached your specified API usage limits.", {}), 1, "spend limit"),
        ((401, "authentication_error", "invalid x-api-key", {}), 2, "ANTHROPIC_API_KEY"),
        ((404, "not_found_error", "model: claude-sonnet-5-6", {}), 2, "does not know the model"),
    ],
    ids=["usage limit", "spend limit", "wrong key", "unknown model"],
)
def test_a_refusal_by_the_service_names_its_remedy_and_gives_no_verdict(office, server, error, exits, advice):
    office.freeze("Draft the invoice")
    server.error = error
    assert advice in office.census(*JUDGE, server.url, exits=exits).stderr
    assert [row["relevant"] for row in office.exported()] == [None]


@pytest.fixture
def llama(program, desk):
    command = [program("CENSUS_TEST_LLAMA_SERVER"), "--model", program("CENSUS_TEST_GGUF"), "--ctx-size", "8192"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command += ["--host", "127.0.0.1", "--port", str(port), "--seed", "7", "--temp", "0", "--threads", "1"]
    with (desk.home / "llama.log").open("wb") as log:
        process = subprocess.Popen(command, env=desk.env, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert process.poll() is None, (desk.home / "llama.log").read_text()
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health").close()
                break
            except OSError:
                time.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()


def test_llama_cpp_gives_every_row_of_a_small_batch_a_verdict(desk, llama):
    desk.freeze("Draft the invoice for March", "Tell a joke", "Redondeá la factura")
    desk.census("judge", "--judge", "openai:smol", "--base-url", llama)
    assert [type(row["relevant"]) for row in desk.exported()] == [bool] * 3
