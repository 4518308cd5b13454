"""How `segment_many` works."""
