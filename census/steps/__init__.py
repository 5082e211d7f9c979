"""One module for each step of a census. `census.Study` calls these."""
