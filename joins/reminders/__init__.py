"""Which skills, memory entries and linked files an agent had been offered at each prompt that a person typed."""
