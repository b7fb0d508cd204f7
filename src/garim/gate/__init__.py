"""The gate: the only place that joins decisions to storage."""
