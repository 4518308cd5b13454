"""Twins of the kernels that prepare an image."""
