"""The rows of a study: which there are, which are private, and which each question is put to."""
