"""`python -m garim`."""

from garim.cli import main

main()
