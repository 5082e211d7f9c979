"""`census fix`: say why a note is missed, draft a remedy, score it on other sessions, and apply or undo it."""
