"""The methods of stored format 1 that have since been replaced. `verify` needs them, so they must not change."""
