"""Models that score or write text. Torch and transformers are imported only when one of theirs runs."""
