"""Trains the name model that ships in the package. See docs/names.md."""
