"""The leak drill: made-up people go down every path of a policy, and the far ends are searched."""

from garim.drill.report import Check, Report, Verdict
from garim.drill.run import run_drill

__all__ = ["Check", "Report", "Verdict", "run_drill"]
