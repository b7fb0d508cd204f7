"""Adapters between Garim and other libraries. Each module needs its own extra."""
