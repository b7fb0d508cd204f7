"""The databases that a policy connects to: opened read-only, and described by their catalogues."""
