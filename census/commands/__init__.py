"""The commands: each is one call of the API, plus printing."""
