"""Systems ranked by human ratings."""
