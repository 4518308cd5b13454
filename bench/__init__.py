"""The asv suite, and the generated inputs that it shares with the tests."""
