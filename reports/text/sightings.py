"""How and when a note's text came before the model, in words."""

from frozen.outcomes import Route

_ROUTES: dict[Route, str] = {
    "read": "opened with the Read tool",
    "shell": "shown by a shell command",
    "skill": "loaded as a skill",
    "mcp": "opened with an MCP tool",
    "content": "delivered by the hook",
    "mention": "@-mentioned by the person",
    "typed": "typed as a skill by the person",
    "attached": "attached by the client",
}


def _duration(seconds: int) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{seconds} s"


def sighting(route: Route, seconds: int, *, subagent: bool) -> str:
    when = f"{_duration(abs(seconds))} {'earlier' if seconds < 0 else 'later'}" if seconds else "at once"
    return f"{_ROUTES[route]}{' in a subagent' if subagent else ''}, {when}"
