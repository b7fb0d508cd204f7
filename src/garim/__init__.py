"""Garim: a privacy gate for AI agents that work on customer data."""

from importlib import import_module
from typing import TYPE_CHECKING

# The function takes the name from the package that defines it, which is imported first.
from garim.detect.scanner import detect
from garim.detect.span import Detector, Span
from garim.errors import (
    AccessDenied,
    ApprovalError,
    ApprovalRequired,
    DetectorError,
    FileRefused,
    GarimError,
    InputRefused,
    PolicyError,
    QueryFailed,
    QueryRefused,
    StoreError,
    ToolError,
    UnknownToken,
)

if TYPE_CHECKING:
    from garim.gate.gate import Gate
    from garim.gate.session import Session
    from garim.integrations.asynchronous import AsyncSession
    from garim.masked import Masked, MaskedTable, literal, unchecked
    from garim.policy.rights import Identity
    from garim.policy.rules import Rule
    from garim.prompt import Prompt, build_prompt

__all__ = [
    "AccessDenied",
    "ApprovalError",
    "ApprovalRequired",
    "AsyncSession",
    "Detector",
    "DetectorError",
    "FileRefused",
    "GarimError",
    "Gate",
    "Identity",
    "InputRefused",
    "Masked",
    "MaskedTable",
    "PolicyError",
    "Prompt",
    "QueryFailed",
    "QueryRefused",
    "Rule",
    "Session",
    "Span",
    "StoreError",
    "ToolError",
    "UnknownToken",
    "build_prompt",
    "detect",
    "literal",
    "unchecked",
]

_LAZY = {
    "Gate": "gate.gate",
    "Session": "gate.session",
    "AsyncSession": "integrations.asynchronous",
    "Identity": "policy.rights",
    "Rule": "policy.rules",
    **dict.fromkeys(("Masked", "MaskedTable", "literal", "unchecked"), "masked"),
    **dict.fromkeys(("Prompt", "build_prompt"), "prompt"),
}
"""Loaded on first use, so that `garim.detect` does not pay for the store and the policy."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'garim' has no attribute {name!r}")
        return getattr(import_module(f"garim.{_LAZY[name]}"), name)
