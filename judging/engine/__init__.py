"""Sends a pass's requests to a judge, and stores each request and reply."""
