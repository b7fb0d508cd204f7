"""The console's assistant: a thin loop between a model and the gate's tools."""

SCRIPTED_MODEL = "scripted-demo"
"""The provider's name for the demo's stand-in, which the console labels as one."""
