"""Twins of the kernels that only studies use."""
