"""Column rules: which rule governs a column, and what it does to a cell. No I/O."""
