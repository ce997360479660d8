"""COMET, the neural translation metric (Rei et al. 2020)."""
