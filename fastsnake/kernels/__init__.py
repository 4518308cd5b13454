"""Numba kernels: arrays and scalars in, results written in place. Callers validate and allocate."""
