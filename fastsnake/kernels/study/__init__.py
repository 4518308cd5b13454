"""Kernels that only studies use."""
