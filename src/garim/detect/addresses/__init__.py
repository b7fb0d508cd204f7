"""Street addresses, hidden through to the building and the unit."""
