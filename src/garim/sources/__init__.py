"""Where data is read from. These modules do I/O and decide nothing."""
