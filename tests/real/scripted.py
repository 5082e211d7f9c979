"""A model on loopback that plays the agent from a script, and the judge from a rule.

It speaks Anthropic's Messages API, OpenAI's Responses API for Codex, and Google's for Gemini CLI.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


def texts(value):
    """Every string in a request."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def rows_in(request):
    for text in texts(request.get("messages") or request.get("input")):
        if text.startswith('[{"') and '"row"' in text:
            return json.loads(text)
    return None


def _relevant(row):
    """Every named note; or, from a catalogue, the skill that the prompt's last word names."""
    return [] if "joke" in row["prompt"] else row.get("notes") or [f"skill:{row['prompt'].split()[-1]}"]


class Scripted(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.credentials = set()
        """The keys and tokens that requests came with."""
        self.posts = 0
        """To any route."""
        self.steps = []
        """The (tool, input) calls that the agent will make, one to a reply."""
        self.subagent_steps = []
        """Those of a subagent of Codex, which runs beside its parent."""
        self.error = None
        """A (status, type, message, headers) to answer with instead."""
        self.numbers = count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def sent(self):
        return "\n".join(texts(self.requests))

    def results(self):
        """Each tool result of the last request, as (failed, text)."""
        blocks = [b for m in self.requests[-1]["messages"] if isinstance(m["content"], list) for b in m["content"]]
        return [(bool(b.get("is_error")), "\n".join(texts(b["content"]))) for b in blocks if b["type"] == "tool_result"]

    def _steps_for(self, request):
        about = request.get("client_metadata", {})
        return self.steps if about.get("thread_id") == about.get("session_id") else self.subagent_steps

    def block(self, request):
        tools = [tool.get("name") for tool in request.get("tools", [])]
        answered = "tool_result" in texts(request.get("messages"))
        if (rows := rows_in(request)) and not answered:
            verdicts = [{"row": row["row"], "reason": "By rule.", "relevant": _relevant(row)} for row in rows]
            if "StructuredOutput" not in tools:
                return {"type": "text", "text": json.dumps({"verdicts": verdicts})}
            name, given = "StructuredOutput", {"verdicts": verdicts}
        elif (steps := self._steps_for(request)) and (tools or "input" in request):
            name, given = steps.pop(0)
        else:
            return {"type": "text", "text": "Done."}
        return {"type": "tool_use", "id": f"toolu_{next(self.numbers):04}", "name": name, "input": given}


def _openai(block):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block.get("text")}]}
    if block["type"] == "tool_use":
        namespace, name = block["name"].split(".")
        item = {"type": "function_call", "arguments": json.dumps(block["input"])}
        item = {"type": "custom_tool_call", "input": block["input"]} if name == "exec" else item
        item |= {"namespace": namespace, "name": name, "call_id": block["id"]}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "resp", "usage": usage}}


def _google(block):
    part = (
        {"text": block["text"]}
        if "text" in block
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
    )
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.posts += 1
        self.server.credentials.add(self.headers["x-api-key"] or self.headers["authorization"])
        if self.path.endswith("/responses") or "GenerateContent" in self.path:
            self.server.requests.append(request)
            events = (_openai if "input" in request else _google)(self.server.block(request))
            stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            return self.reply(200, stream, {"content-type": "text/event-stream"})
        if not self.path.partition("?")[0].endswith("/v1/messages"):
            return self.reply(
                404, json.dumps({"type": "error", "error": {"type": "not_found_error", "message": "No."}})
            )
        self.server.requests.append(request)
        if self.server.error:
            status, kind, message, headers = self.server.error
            return self.reply(
                status, json.dumps({"type": "error", "error": {"type": kind, "message": message}}), headers
            )
        block = self.server.block(request)
        stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
        message = {
            "id": f"msg_{next(self.server.numbers):04}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
        if not request.get("stream"):
            return self.reply(200, json.dumps(message))
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events = [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}},
            {"type": "message_stop"},
        ]
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self.reply(200, stream, {"content-type": "text/event-stream"})

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())
