"""Keeping a test set honest: splits, the search for leaks, and the ledger of uses."""
