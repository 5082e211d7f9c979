"""Claude Code transcripts, in all three layouts."""
