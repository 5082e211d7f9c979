"""From the results to sentences."""
