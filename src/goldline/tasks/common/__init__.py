"""What several tasks share: those whose outputs are texts, and those whose outputs are tags."""
