"""The build check: find model calls that go round the gate, without running any code."""

from garim.check.project import check_paths
from garim.check.source import Finding

__all__ = ["Finding", "check_paths"]
