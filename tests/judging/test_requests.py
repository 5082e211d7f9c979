"""What each judge sends for a request, where it sends it, and what it reads from the answer."""

import json
import re
import stat
import sys

import pytest
from msgspec.structs import replace

from census import InputError, Stopped
from frozen.passes import Definition
from judging.blind import BlindRow, Item, blind, ticket
from judging.judges.interface import NotCreated, RawReply, Request
from judging.judges.registry import open_judge
from judging.questions import BUILT_IN, NEEDED, WRITTEN_RULES, instructions, schema

URL = "http://127.0.0.1:9"
REQUEST = Request(
    "Judge.", '[{"row":"bcd","prompt":"Go"}]', {"type": "object"}, 77, '[{"name":"a","about":"b"}]', "low"
)
WHOLE_SYSTEM = 'Judge.\n\n[{"name":"a","about":"b"}]'


def test_anthropic_gets_the_catalogue_as_a_cached_block_and_its_reply_is_read_past_the_thinking(server):
    server.tamper = lambda *reply: {"text": "said", "stop": "refusal", "model": "m-1", "usage": (1, 20, 300, 4000)}
    judge = open_judge("anthropic:m", server.url)
    assert judge.ask(REQUEST) == RawReply("said", "refusal", "m-1", 4301, 20, None, True, 300, 4000)
    catalogue = {"type": "text", "text": REQUEST.catalogue, "cache_control": {"type": "ephemeral"}}
    assert server.requests[0] == {
        "model": "m",
        "max_tokens": 77,
        "system": [{"type": "text", "text": "Judge."}, catalogue],
        "messages": [{"role": "user", "content": REQUEST.user}],
        "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}, "effort": "low"},
    }
    assert (judge.url(), judge.prepare()) == (server.url, ["The rows go to 127.0.0.1."])


def test_an_openai_server_gets_one_system_prompt_and_the_key_that_is_meant_for_it(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " dummy-of-openai\n")
    server.tamper = lambda *reply: {"text": "said", "stop": "max_tokens", "model": "m-1", "usage": (300, 20)}
    judge = open_judge("openai:m", server.url)
    assert judge.ask(REQUEST) == RawReply("said", "max_tokens", "m-1", 300, 20)
    shape = {"name": "reply", "strict": True, "schema": {"type": "object"}}
    assert server.requests[0] == {
        "model": "m",
        "max_tokens": 77,
        "messages": [{"role": "system", "content": WHOLE_SYSTEM}, {"role": "user", "content": REQUEST.user}],
        "response_format": {"type": "json_schema", "json_schema": shape},
        "reasoning_effort": "low",
    }
    assert server.headers[0]["Authorization"] == "Bearer dummy-of-openai"
    assert judge.prepare() == ["The rows go to 127.0.0.1, with OPENAI_API_KEY."]


@pytest.mark.parametrize("spec", ["anthropic:m", "openai:m"])
def test_one_ask_is_one_request_and_a_refusal_is_stored_without_the_key(server, monkeypatch, spec):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    server.tamper = lambda *reply: 500
    failure = open_judge(spec, server.url).ask(REQUEST).failure
    assert (len(server.requests), failure.code) == (1, "http_500")
    assert "for the key" in failure.detail and "dummy-key" not in failure.detail
    unreached = open_judge(spec, URL).ask(REQUEST)
    assert (unreached.failure.code, unreached.bill_known) == ("connection", True)


@pytest.mark.parametrize("spec", ["anthropic:m", "openai:m"])
@pytest.mark.parametrize(
    ("reply", "code"), [((200, "a proxy's page"), "no_reply"), ("hang up", "no_reply"), ({"usage": None}, None)]
)
def test_a_request_that_was_served_with_no_count_has_an_unknown_bill(server, spec, reply, code):
    server.tamper = lambda rows, verdicts: reply
    answer = open_judge(spec, server.url).ask(REQUEST)
    assert (answer.failure and answer.failure.code, answer.bill_known) == (code, False)
    assert (answer.input_tokens, answer.output_tokens) == (0, 0)


@pytest.mark.parametrize(
    ("status", "error", "remedy", "said"),
    [
        (429, {"message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}, "stop", "spend limit"),
        (429, {"message": "Busy."}, "stop", r"refused \(Busy\.\)\. Try again later"),
        (413, {"message": "Large."}, "stop", r"refused \(Large\.\)"),
        (404, {"message": "No."}, "mend", "the model m,"),
        (401, {"message": "No."}, "mend", "Check ANTHROPIC_API_KEY"),
    ],
)
def test_a_provider_batch_that_is_refused_is_known_not_to_exist(server, status, error, remedy, said):
    judge, server.batch_refusal = open_judge("anthropic:m", server.url), (status, error)
    with pytest.raises(NotCreated) as refusal:
        judge.submit({"one": REQUEST})
    assert refusal.value.failure.remedy == remedy and re.search(said, refusal.value.failure.detail)
    server.batch_refusal = 500, error | {"details": {}}
    with pytest.raises(Stopped, match="may or may not"):
        judge.submit({"one": REQUEST})


@pytest.mark.parametrize(("given", "path"), [("", "/v1"), ("/v1/", "/v1"), ("/api/chat/completions", "/api")])
def test_an_openai_url_may_be_given_in_any_of_its_usual_forms(given, path):
    assert open_judge("openai:m", URL + given).url() == f"{URL}{path}/chat/completions"


@pytest.mark.parametrize(
    "url", ["127.0.0.1:9", "ftp://127.0.0.1", "http://", "http://127.0.0.1:0", "http://127.0.0.1:x"]
)
def test_a_url_that_leads_nowhere_is_refused(url):
    with pytest.raises(InputError, match="must be a URL"):
        open_judge("openai:m", url)


@pytest.mark.parametrize("url", ["http://me:pw@127.0.0.1", f"{URL}?key=x"])
def test_a_url_that_may_hold_a_secret_is_refused(url):
    with pytest.raises(InputError, match="no password and no query"):
        open_judge("openai:m", url)


STAND_IN = """#!/bin/sh
PATH=/usr/bin:/bin
cd "$SEEN" && cat > input && printf '%s\\n' "$@" > arguments && env > environment
while [ $# -gt 1 ]; do
    case $1 in --system-prompt-file) cp "$2" system;; --settings) cp "$2" settings;; esac
    shift
done
cat reply
"""


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """Asks a stand-in for the program, which writes down what it was given and prints `reply`."""
    if sys.platform == "win32":
        pytest.skip("the stand-in for the program is a script")
    (tmp_path / "claude").write_text(STAND_IN)
    (tmp_path / "claude").chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SEEN", str(tmp_path))

    def ask(reply):
        (tmp_path / "reply").write_text(reply if isinstance(reply, str) else json.dumps(reply))
        return open_judge("claude-cli:m", "http://127.0.0.1:8").ask(REQUEST)

    return ask


def test_the_claude_program_is_told_where_to_send_and_to_load_nothing_of_the_users(claude, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENABLE_TELEMETRY", "1")
    usage = {
        "input_tokens": 1,
        "output_tokens": 20,
        "cache_read_input_tokens": 300,
        "cache_creation_input_tokens": 4000,
    }
    answer = claude({"subtype": "success", "structured_output": {}, "usage": usage, "modelUsage": {"b": 0, "a": 0}})
    assert answer == RawReply("{}", "end_turn", "a+b", 4301, 20)
    seen = {name: (tmp_path / name).read_text() for name in ("input", "system", "arguments", "settings", "environment")}
    assert (seen["input"], seen["system"]) == (REQUEST.user, WHOLE_SYSTEM)
    wanted = {"--safe-mode", "--setting-sources=", "--no-session-persistence", "--model=m", "--effort=low"}
    assert {*seen["arguments"].splitlines()} >= {*wanted, '{"type":"object"}'} and "--tools\n\n" in seen["arguments"]
    stated = json.loads(seen["settings"])["env"]
    assert {name: value for name, value in stated.items() if value} == {
        "ANTHROPIC_BASE_URL": "http://127.0.0.1:8",
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    }
    assert {stated[name] for name in ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK")} == {""}
    assert "ANTHROPIC_BASE_URL=http://127.0.0.1:8\n" in seen["environment"] and "_TELEMETRY=" not in seen["environment"]


@pytest.mark.parametrize(
    ("said", "status", "code", "remedy", "advice"),
    [
        ("You have reached your specified API usage limits", None, "spend_limit", "stop", "spend limit"),
        ("You've hit your weekly limit", None, "usage_limit", "stop", "weekly limit"),
        ("Slow down", 429, "usage_limit", "stop", "Slow down"),
        ("Not dummy-key", 401, "login", "mend", "(Not [secret]). Check ANTHROPIC_API_KEY"),
        ("No", 403, "login", "mend", "Check ANTHROPIC_API_KEY"),
        ("Please run /login", None, "login", "mend", "not logged in"),
        ("No", 404, "http_404", "mend", "the model m,"),
        ("Prompt is too long", 400, "http_400", "split", "too long"),
        ("", None, "program_error", "retry", "error_max_turns"),
    ],
)
def test_each_error_of_the_claude_program_has_its_remedy(claude, said, status, code, remedy, advice):
    subtype = "success" if said else "error_max_turns"
    answer = claude({"subtype": subtype, "is_error": bool(said), "result": said, "api_error_status": status})
    assert (answer.failure.code, answer.failure.remedy, answer.bill_known) == (code, remedy, code != "program_error")
    assert advice in answer.failure.detail


def test_a_claude_program_that_prints_no_result_is_named_and_a_refusal_is_no_verdict(claude):
    failure = claude("unknown option\n").failure
    assert (failure.remedy, "failed (unknown option)" in failure.detail) == ("mend", True)
    answer = claude({"subtype": "success", "result": "No", "stop_reason": "refusal"})
    assert answer == RawReply("No", "refusal", bill_known=False)


def test_a_claude_program_that_hangs_is_ended_and_its_bill_is_unknown(claude, tmp_path, monkeypatch):
    monkeypatch.setattr("judging.judges.claude_cli.TIMEOUT", 0.05)
    (tmp_path / "claude").write_text("#!/bin/sh\nexec /bin/sleep 5\n")
    answer = claude("")
    assert (answer.failure.code, answer.bill_known) == ("no_reply", False)


ITEM = Item("id", "seal", "Go", ("x/a.md",), ("Do so",), "Did so")


@pytest.mark.parametrize(
    ("question", "shown", "verdict"),
    [
        (BUILT_IN["relevance"], ("Go", ("a.md",), None, None), ["relevant"]),
        (BUILT_IN["applied"], ("Go", ("a.md",), ("Do so",), "Did so"), ["quote", "answer"]),
        (replace(BUILT_IN["miss"], sees=("notes",)), (None, ("a.md",), None, None), ["answer"]),
        (NEEDED, ("Go", None, None, None, (), ()), ["relevant"]),
        (WRITTEN_RULES, ("Go", None, None, "Did so", (), None, ()), ["rules"]),
    ],
)
def test_a_row_holds_what_its_question_sees_and_the_instructions_name_each_field(question, shown, verdict):
    definition = Definition(question, "", 7, 6000)
    assert blind(ITEM, definition) == (BlindRow(ticket("id", definition), *shown), False, False)
    fields = schema(question)["properties"]["verdicts"]["items"]
    assert (fields["required"], fields["additionalProperties"]) == (["row", "reason", *verdict], False)
    assert None not in fields["properties"].values()
    said = instructions(definition)
    assert question.text in said and "characters cut" in said and "None" not in said
    assert [name for name in ("relevant", "rules") if f'"{name}":' in said] == [*{"relevant", "rules"} & {*verdict}]
    assert ("The catalogue is" in said, "written rule" in said) == (question.has_catalogue, question.per_rule)
    assert ('"quote"' in said) == bool(question.needs_quote)


@pytest.mark.parametrize(("field", "limit"), [("prompt", 6000), ("work", 20_000), ("note_texts", 8000)])
def test_each_text_is_cut_one_character_past_its_limit_and_masked(field, limit):
    def shown(text):
        item = replace(ITEM, **{field: (text,) if field == "note_texts" else text})
        return blind(item, Definition(BUILT_IN["applied"], "", 7, 6000))

    whole, cut, secret = shown("x" * limit), shown("x" * (limit + 1)), shown("token=abc123def")
    assert [row[1:] for row in (whole, cut, secret)] == [(False, False), (True, False), (False, True)]
    assert "[1 characters cut]" in str(cut.row) and "abc123" not in str(secret.row)


def test_prompts_that_are_cut_alike_are_shown_by_their_beginning_and_the_judge_is_told():
    definition = Definition(NEEDED, "", 7, 6000, cut_alike=True)
    shown = blind(replace(ITEM, prompt="word " * 1000), definition)
    assert shown.shortened and ("word " * 1000).startswith(shown.row.prompt)
    assert "Only the beginning" in instructions(definition)


def test_a_ticket_changes_with_the_row_the_seed_and_the_purpose():
    first = Definition(NEEDED, "", 7, 6000)
    others = (replace(first, seed=8), replace(first, repeats="relevance-1"), replace(first, imported=True))
    tickets = [ticket("other", first), *(ticket("id", definition) for definition in (first, *others))]
    assert (len(set(tickets)), [*map(len, tickets)]) == (5, [10, 10, 10, 10, 14])


def test_the_instructions_list_the_answers_that_are_allowed():
    assert 'exactly one of ["followed","not followed",' in instructions(Definition(BUILT_IN["applied"], "j", 7, 6000))
