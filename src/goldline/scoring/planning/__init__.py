"""``plan``: how much test data finds a difference."""
