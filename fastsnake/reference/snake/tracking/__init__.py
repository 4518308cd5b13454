"""Tracking. Profiles are (channels, n, 32), and a sight is (channels, rows, columns)."""
