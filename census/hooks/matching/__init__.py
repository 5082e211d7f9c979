"""Which notes a prompt calls for: the index, and the words that are compared."""
