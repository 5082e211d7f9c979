"""The catalogue: which skills, memory entries and linked files an agent had been told of at each human prompt."""
