"""The search for test items in training text."""
