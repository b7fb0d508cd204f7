"""What goes to a tool passes the exit here, and what comes back passes the entrance."""
