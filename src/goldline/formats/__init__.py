"""Reads and writes data files. Reading never changes text."""
