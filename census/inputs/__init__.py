"""Readers of the files that a user supplies: logs, label sheets and the places of transcripts."""
