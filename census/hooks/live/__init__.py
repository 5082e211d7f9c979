"""What the hooks do while the client waits: name notes, apply hook rules, hold the gate, and record the ending."""
