"""What the client hands a hook on standard input, and what the hook hands back."""

from census.hooks.fastjson import dumps, loads

PROMPT = "UserPromptSubmit"
BEFORE_TOOL = "PreToolUse"
AFTER_TOOL = "PostToolUse"
START = "SessionStart"
END = "SessionEnd"
EVENTS = (START, PROMPT, BEFORE_TOOL, AFTER_TOOL, END)


class Payload:
    """One event, from the fields that the client gives it."""

    def __init__(self, fields: dict[str, object]) -> None:
        self.event = _text(fields.get("hook_event_name"))
        self.session = _text(fields.get("session_id"))
        self.prompt = _text(fields.get("prompt"))
        self.transcript = _text(fields.get("transcript_path"))
        self.cwd = _text(fields.get("cwd"))
        self.reason = _text(fields.get("reason"))
        self.tool = _text(fields.get("tool_name"))
        self.call = _text(fields.get("tool_use_id"))
        self.agent = _text(fields.get("agent_id"))
        """Empty in the main conversation."""
        arguments = fields.get("tool_input")
        self.arguments: dict[str, object] = arguments if isinstance(arguments, dict) else {}
        self.response: object = fields.get("tool_response")

    @classmethod
    def parse(cls, data: bytes) -> "Payload":
        fields = loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
        if not isinstance(fields, dict):
            raise ValueError("the hook's input is not a JSON object")
        payload = cls(fields)
        if not payload.event or not payload.session:
            raise ValueError("the hook's input lacks hook_event_name or session_id")
        if payload.event == PROMPT and not isinstance(fields.get("prompt"), str):
            raise ValueError("the hook's input lacks the prompt")
        return payload

    def argument(self, name: str) -> str:
        return _text(self.arguments.get(name))


class HookOutput:
    """What the parts of one hook run have to say. It can refuse a tool but never approve one."""

    def __init__(self) -> None:
        self.for_agent: list[str] = []
        self.for_user: list[str] = []
        self.refusals: list[str] = []

    def render(self, event: str) -> str:
        reply: dict[str, object] = {}
        specific: dict[str, str] = {}
        if self.for_agent:
            specific["additionalContext"] = "\n\n".join(self.for_agent)
        if self.refusals and event == BEFORE_TOOL:
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": "\n\n".join(self.refusals)}
        elif self.refusals:
            reply |= {"decision": "block", "reason": "\n\n".join(self.refusals)}
        if specific:
            reply["hookSpecificOutput"] = {"hookEventName": event, **specific}
        if self.for_user:
            reply["systemMessage"] = "\n".join(self.for_user)
        return dumps(reply) + "\n" if reply else ""


def _text(value: object) -> str:
    """JavaScript can cut a string inside an emoji, and strict JSON readers refuse the half that is left."""
    if not isinstance(value, str):
        return ""
    try:
        value.encode()
    except UnicodeEncodeError:
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value
