"""Train, dev and test parts, and folds."""
