"""Finding personal values in text by their shape and their context."""
