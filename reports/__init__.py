"""Estimates, tables, figures and their renderers."""
