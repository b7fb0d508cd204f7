"""What the gate keeps: vault, audit, approvals and conversations. Does I/O, decides nothing."""
