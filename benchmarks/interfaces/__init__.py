"""Each feature through each interface that reaches it."""
