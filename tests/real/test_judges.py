import json
import socket
import subprocess
import time
import urllib.request

import pytest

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


@pytest.mark.parametrize(
    ("error", "exits", "advice"),
    [
        ((429, "rate_limit_error", "This request would exceed your rate limit.", {}), 1, "once it resets"),
        ((401, "authentication_error", "invalid x-api-key", {}), 2, "ANTHROPIC_API_KEY"),
        ((404, "not_found_error", "model: claude-sonnet-5-6", {}), 2, "does not know the model"),
    ],
    ids=["usage limit", "wrong key", "unknown model"],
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
