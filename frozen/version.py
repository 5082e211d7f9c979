"""The version of the toolkit, which every ledger entry records."""

VERSION = "1.1.0"
