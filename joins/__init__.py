"""Transcripts become events; events and firings become outcomes."""
