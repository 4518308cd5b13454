"""Follow an outline from frame to frame by how its surroundings looked."""
