"""The protocol, study.toml: its keys, how it is read, and how the ledger records it."""
