"""Readers of firing logs, in the formats and spellings that people save them in."""
