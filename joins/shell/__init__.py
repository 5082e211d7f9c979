"""Which files a shell command showed, worked out from its text. Nothing is ever run."""
