"""The `.census` folder of a project: its settings, logs and session records."""
