"""The back ends that answer a blind request."""
