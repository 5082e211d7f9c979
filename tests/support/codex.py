"""Writes small rollouts in the shapes that Codex uses."""

import json
from datetime import timedelta

from tests.support.claude import START, Chat, write_lines


class Rollout:
    """One thread, a second to each row. With `items` it is as 0.177 writes it, and without as 0.98 to 0.142 do."""

    def __init__(self, session="c", start=START, *, items=False, cwd="/work", **meta):
        self.session, self.now, self.items = session, start, items
        self.rows, self.log, self._spent = [], [], 0
        self.add("session_meta", id=session, cwd=cwd, cli_version="0.177.3" if items else "0.142.5", **meta)

    def add(self, kind, **payload):
        self.now += timedelta(seconds=1)
        self.rows.append({"timestamp": self.now.isoformat(), "type": kind, "payload": payload})
        return self

    def item(self, kind, **fields):
        item = {"type": kind, "id": f"item-{len(self.rows)}", **fields}
        return self.add("event_msg", type="item_completed", thread_id=self.session, item=item)

    def prompt(self, text):
        if self.items:
            return self.item("UserMessage", content=[{"type": "text", "text": text}])
        return self.add("event_msg", type="user_message", message=text)

    def fire(self, text, *notes):
        return Chat.logged(self.prompt(text), text, *notes)

    def told(self, text, role="user"):
        return self.add("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    def agents_md(self, text):
        folder = self.rows[0]["payload"]["cwd"]
        return self.told(f"# AGENTS.md instructions for {folder}\n\n<INSTRUCTIONS>\n{text}\n</INSTRUCTIONS>")

    def say(self, text="Done."):
        return self.add("event_msg", type="agent_message", message=text)

    def call(self, name, given, output, **fields):
        call = f"call-{len(self.rows)}"
        self.add("response_item", type="function_call", name=name, call_id=call, arguments=json.dumps(given), **fields)
        return self.add("response_item", type="function_call_output", call_id=call, output=output)

    def shell(self, command, output="text", code=0, **given):
        self.call("exec_command", {"cmd": command, **given}, f"Process exited with code {code}\nOutput:\n{output}")
        if self.items:
            self.item(
                "CommandExecution", command=["/bin/bash", "-c", command], exit_code=code, aggregated_output=output
            )
        return self

    def spend(self, tokens):
        self._spent += tokens
        info = {"last_token_usage": {"output_tokens": tokens}, "total_token_usage": {"output_tokens": self._spent}}
        return self.add("event_msg", type="token_count", info=info)

    def save(self, folder, name=None):
        return write_lines(folder / f"rollout-{name or self.session}.jsonl", self.rows)
