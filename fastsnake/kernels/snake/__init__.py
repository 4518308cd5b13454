"""Local snakes: forces, curves and solvers, and the driver that joins them."""
