"""The files that options name beside the test set: groups, costs, lexicons and the like."""
