"""Written rules: what the instruction files ask of the agent, and when each rule was in force."""
