"""Seeded simulations of the statistics. They print the tables of docs/reference/statistics.md."""
