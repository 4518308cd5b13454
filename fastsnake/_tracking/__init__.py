"""How `Tracker` works."""
