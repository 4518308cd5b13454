"""The asv suite, the table of ratios, and the generated inputs that they share with the tests."""
