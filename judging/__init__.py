"""Blind rows, the shuffle, passes, judges and labelling."""
