"""Kernels that prepare an image."""
