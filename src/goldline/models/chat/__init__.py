"""Instruction-following models for zero-shot baselines: behind an endpoint, or in this process."""
