"""Twins of the kernels for what a finished contour encloses."""
