"""The sections of the report. Each is one module and one template; `section.py` says how they work together."""
