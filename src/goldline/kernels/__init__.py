"""Cython kernels. Each has a type stub beside it, and a pure-Python version in the tests."""
