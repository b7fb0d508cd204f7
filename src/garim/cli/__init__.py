"""The `garim` command."""

from garim.cli.app import main

__all__ = ["main"]
