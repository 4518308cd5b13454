"""scikit-image's snake, number for number."""
