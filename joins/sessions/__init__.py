"""A session as a whole: its events in order, and its record of counts."""
