"""What each step found, put into words. A command loads its summary late, so that help is quick."""
