"""Local snakes."""
