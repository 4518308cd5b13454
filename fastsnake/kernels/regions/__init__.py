"""Kernels for what a finished contour encloses."""
