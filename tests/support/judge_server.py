"""A loopback server with the routes of the Anthropic and OpenAI APIs. It tests plumbing, never judgment.

By default a note is relevant when its stem is a word of the prompt; a catalogue's entry is needed on the same terms;
and a written rule applies when the work holds its last word, and is broken when "not" stands before that word. A
passage with " is " is a description. Rules with one last word are the same, or opposed if only one says "Never".
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SPEC = "anthropic:claude-sonnet-5-6"
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OPENAI_USAGE = ("prompt_tokens", "completion_tokens", "total_tokens")


def rows_in(request):
    return json.loads(request["messages"][-1]["content"])


def catalogue_in(request):
    """Each entry's description by its name, from the end of the system prompt. Empty where there is no catalogue."""
    system = request.get("system") or request["messages"][0]["content"]
    last = system.rpartition("\n\n")[2] if isinstance(system, str) else system[-1]["text"]
    return {entry["name"]: entry["about"] for entry in json.loads(last)} if last.startswith("[") else {}


def by_stem(row):
    """The server gives each row its request's catalogue, under "catalogue"."""
    if "passages" in row:
        return {"answer": _of_passages(*row["passages"])}
    if row["catalogue"] and "work" in row:
        return {"rules": [mark for rule in row["catalogue"].items() for mark in _marks(*rule, row["work"])]}
    words, names = row["prompt"].split(), row.get("notes") or row["catalogue"]
    return {"relevant": [name for name in names if name.removeprefix("skill:").removesuffix(".md") in words]}


def _of_passages(first, second=None):
    if second is None:
        return "description" if " is " in first else "instruction"
    if re.findall(r"\w+", first)[-1] != re.findall(r"\w+", second)[-1]:
        return "different"
    return "same" if ("Never" in first) == ("Never" in second) else "contradiction"


def _marks(name, about, work):
    last_word = re.findall(r"\w+", about)[-1]
    if met := re.search(rf"\b(?:(not|excused|failed) )?{last_word}\b", work):
        yield {"name": name, "quote": met[0], "answer": "broken" if met[1] == "not" else met[1] or "followed"}


class JudgeServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.decide = by_stem
        self.tamper = lambda rows, verdicts: None
        """May return a status, a status and its error object, "hang up", or fields of the reply to replace: text, stop,
        model, and usage (tokens in, out, read from the cache and written to it; on the OpenAI route, in, out and in
        all; or None)."""
        self.requests, self.headers = [], []
        self.batches, self.batches_end, self.lose_creation = {}, True, False
        self.batch_result = lambda rows: None
        self.batch_refusal = None
        """A status and its error object, with which to refuse the creation of a batch."""
        self.remember = True
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def rows(self):
        return [row for request in self.requests for row in rows_in(request)]

    def handle_error(self, request, address):
        """Clients are killed on purpose."""

    def close(self):
        self.shutdown()
        self.server_close()

    def reply(self, request):
        if self.remember:
            self.requests.append(request)
        rows, offered = rows_in(request), {"catalogue": catalogue_in(request)}
        verdicts = [
            {"row": row["row"], "reason": "because-of-the-stem", **self.decide(row | offered)} for row in reversed(rows)
        ]
        changed = self.tamper(rows, verdicts)
        if isinstance(changed, int | str | tuple):
            return changed
        plain = {"stop": "end_turn", "model": request["model"], "usage": (1000, 100)}
        return plain | {"text": json.dumps({"verdicts": verdicts})} | (changed or {})

    def batch(self, name):
        counts = {"processing": len(self.batches[name]), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if self.batches_end else "in_progress",
            "request_counts": counts,
            "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "results_url": f"{self.url}/v1/messages/batches/{name}/results",
        }


def _message(reply):
    return {
        "id": "msg",
        "type": "message",
        "role": "assistant",
        "model": reply["model"],
        "content": [{"type": "thinking", "thinking": "{", "signature": ""}, {"type": "text", "text": reply["text"]}],
        "stop_reason": reply["stop"],
        "usage": reply["usage"] and dict(zip(_USAGE, reply["usage"], strict=False)),
    }


def _completion(reply):
    finish = {"end_turn": "stop", "max_tokens": "length"}[reply["stop"]]
    return {
        "model": reply["model"],
        "choices": [{"message": {"content": reply["text"]}, "finish_reason": finish}],
        "usage": reply["usage"] and dict(zip(_OPENAI_USAGE, reply["usage"], strict=False)),
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def send(self, body, status=200):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        server, parts = self.server, self.path.partition("?")[0].split("/")[4:]
        if not parts:
            self.send({"data": [server.batch(name) for name in reversed(server.batches)], "has_more": False})
        elif parts[1:]:
            self.send("".join(json.dumps(line) + "\n" for line in reversed(server.batches[parts[0]])))
        else:
            self.send(server.batch(parts[0]))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.headers = [dict(self.headers)]
        if self.path.startswith("/v1/messages/batches"):
            return self.create_batch(request["requests"])
        reply = self.server.reply(request)
        if reply == "hang up":
            self.close_connection = True
        elif isinstance(reply, tuple):
            self.send({"type": "error", "error": reply[1]}, reply[0])
        elif isinstance(reply, int):
            said = f"No, for the key {self.headers['x-api-key'] or self.headers['authorization']}"
            self.send({"type": "error", "error": {"type": "api_error", "message": said}}, reply)
        else:
            self.send(_completion(reply) if self.path == "/v1/chat/completions" else _message(reply))
        return None

    def create_batch(self, requests):
        server = self.server
        if server.batch_refusal:
            self.send({"type": "error", "error": server.batch_refusal[1]}, server.batch_refusal[0])
            return
        if server.lose_creation == "before":
            self.close_connection = True
            return
        lines = []
        for one in requests:
            result = server.batch_result(rows_in(one["params"]))
            result = result or {"type": "succeeded", "message": _message(server.reply(one["params"]))}
            lines.append({"custom_id": one["custom_id"], "result": result})
        name = f"msgbatch_{len(server.batches)}"
        server.batches[name] = lines
        if server.lose_creation:
            self.close_connection = True
        else:
            self.send(server.batch(name))
