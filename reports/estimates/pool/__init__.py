"""Several studies' text-free data, merged into one dataset and estimated as any other is."""
