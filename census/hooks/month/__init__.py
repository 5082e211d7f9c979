"""The monthly pass over the session records."""
