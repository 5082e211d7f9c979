"""Codex rollouts, in the older form, the newer form, or a mix of both."""
