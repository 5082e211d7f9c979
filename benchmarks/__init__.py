"""Measurements that the docs quote. Each module runs with `python -m benchmarks.NAME`."""
