"""Understands a query, or refuses it. No I/O.

The caller's text never reaches a database. One walk over its syntax tree works out where each
value comes from and writes the statement anew, with every name pinned to what it was taken to
mean. A construct with no handler has no way to be written, so it cannot run.
"""
