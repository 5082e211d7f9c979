"""From a text-free dataset to the results."""
