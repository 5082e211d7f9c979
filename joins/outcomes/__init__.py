"""For each row, what the transcripts show: whether its notes were delivered, opened and seen."""
