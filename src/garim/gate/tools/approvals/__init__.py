"""Held calls: how one is kept and sent once, how it is shown, and who decides on it."""
