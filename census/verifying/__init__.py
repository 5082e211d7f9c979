"""Recheck a study or a bundle, and list every difference."""
