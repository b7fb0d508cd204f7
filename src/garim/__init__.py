"""Garim: a privacy gate for AI agents that work on customer data."""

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
lazy from garim.gate.gate import Gate
lazy from garim.gate.session import Session
lazy from garim.integrations.asynchronous import AsyncSession
lazy from garim.masked import Masked, MaskedTable, literal, unchecked
lazy from garim.policy.rights import Identity
lazy from garim.policy.rules import Rule
lazy from garim.prompt import Prompt, build_prompt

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
