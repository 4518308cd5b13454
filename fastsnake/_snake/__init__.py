"""How `refine` sets up and drives the kernels in `kernels/snake`."""
