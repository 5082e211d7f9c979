"""Record types, snapshots, the ledger and safe writes."""
