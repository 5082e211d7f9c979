"""Readers that turn each client's transcript files into events."""
