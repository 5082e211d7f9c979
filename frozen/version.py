"""The version of the toolkit, which every ledger entry records."""

VERSION = "2.0.0"
