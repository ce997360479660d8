"""Files with a text for each item."""
