"""The page on which a person labels the sample."""
