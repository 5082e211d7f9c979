"""From a judge's spec to a judge. Each back end's libraries load only when it is chosen."""

import os
import shutil

from frozen.errors import InputError
from judging.judges.http import checked_url
from judging.judges.interface import Judge

KINDS = ("local", "anthropic", "claude-cli", "openai")


def split_spec(spec: str) -> tuple[str, str]:
    kind, _, model = spec.strip().partition(":")
    if kind not in KINDS or (kind != "local" and not model):
        raise InputError(
            f"'{spec}' is not a judge. Use local, local:MODEL, anthropic:MODEL, claude-cli:MODEL or openai:MODEL."
        )
    return kind, model


def open_judge(spec: str, base_url: str | None = None, threshold: float | None = None) -> Judge:
    kind, model = split_spec(spec)
    url = checked_url(base_url) if base_url else None
    if kind == "anthropic":
        from judging.judges.anthropic_api import AnthropicJudge

        return AnthropicJudge(model, url)
    if kind == "openai":
        from judging.judges.openai_api import OpenAIJudge

        return OpenAIJudge(model, url)
    if kind == "claude-cli":
        from judging.judges.claude_cli import ClaudeCliJudge

        return ClaudeCliJudge(model, url)
    if url:
        raise InputError("The local judge has no URL. Name a remote one with --judge, or leave out --base-url.")
    from judging.judges.local import LocalJudge

    return LocalJudge(model, threshold)


def offers() -> list[str]:
    """Which judges this machine could use. Nothing is run or contacted to find out."""
    key = "ANTHROPIC_API_KEY is set" if os.environ.get("ANTHROPIC_API_KEY") else "needs ANTHROPIC_API_KEY, not set"
    program = "`claude` is on the PATH" if shutil.which("claude") else "needs `claude`, not found"
    servers = [name for name in ("llama-server", "ollama", "vllm") if shutil.which(name)]
    server = f"{' and '.join(servers)} found" if servers else "needs a llama.cpp, Ollama or vLLM server"
    return [
        "Judges on this machine (a remote one is used only if you name it with --judge):",
        "  local                        ready; nothing leaves the machine; for screening only",
        f"  anthropic:claude-sonnet-5-6  {key}",
        f"  claude-cli:sonnet            {program}",
        f"  openai:MODEL --base-url URL  {server}",
    ]
