"""What the hooks and the census both know of the hooks' data folder. It imports nothing, so a hook starts quickly."""

FOLDER = ".census"
CONFIG = "hooks.toml"
FIRINGS = "firings.jsonl"
MACHINE_MARKERS = ("<task-notification>", "<scheduled-task", "<subagent_notification>")
"""A prompt that starts with one of these was sent by a program, not by a person."""
TRIGGER_OPENING = "Nothing is wrong, and this call has not run yet. Read the instructions below, then make it again."
"""How a trigger's hook starts its message. The lines `Name: …` and `File: …` follow, and then the note's text."""
