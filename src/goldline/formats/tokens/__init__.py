"""Files of tagged sentences."""
