"""How `segment` finds its object: look at small views, align many starts, rank them, and polish the verdict."""
