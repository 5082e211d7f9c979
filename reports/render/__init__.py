"""Renderers. Each is given plain text, and keeps it text in its own medium."""
