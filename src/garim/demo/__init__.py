"""A made-up Korean insurer, and a walk through the gate on its data."""
