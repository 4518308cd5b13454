"""Kernels for shapes of several rings."""
