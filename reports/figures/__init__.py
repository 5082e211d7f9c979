"""From the results to figures."""
