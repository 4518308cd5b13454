"""Outlines in and out, a format a file. Each converts to and from its own coordinates."""
