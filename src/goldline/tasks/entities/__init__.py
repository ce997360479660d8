"""The entity recognition task."""
