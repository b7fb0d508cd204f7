"""Playbooks: lists of steps that run through the gate as their owner."""

from garim.gate.playbooks.playbooks import Playbooks
from garim.gate.playbooks.scheduler import Scheduler

__all__ = ["Playbooks", "Scheduler"]
