"""A synthetic example whose truth is known by construction."""
