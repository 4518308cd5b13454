"""Twins of the kernels for shapes of several rings."""
