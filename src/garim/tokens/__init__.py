"""How tokens are written and recognised. No I/O."""
