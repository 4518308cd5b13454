"""What every feature stands on: rings, masks, units, and which pixels are image."""
