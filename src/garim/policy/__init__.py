"""`garim.yaml` as frozen values, and the rights that follow from it. No I/O."""
