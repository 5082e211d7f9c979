"""Trying a change to the hook before making it: on one prompt, or on a study's prompts and verdicts."""
