"""A made-up Korean insurer: a walk through the gate on its data, and the console on it."""
