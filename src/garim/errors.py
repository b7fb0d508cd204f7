"""Every refusal. A message names the cause and the mend, and never holds a personal value."""


class GarimError(Exception):
    """The gate refused, and no data moved."""


class PolicyError(GarimError):
    """The policy, or a rule passed with a call, is not valid."""


class AccessDenied(GarimError):
    """The user is unknown, or lacks the role for what was asked."""


class InputRefused(GarimError):
    """The input has a shape that the gate cannot check, or is past a stated limit."""


class DetectorError(GarimError):
    """A detector, a pattern or a dictionary failed, so text could not be checked."""


class StoreError(GarimError):
    """The vault, the audit or the key cannot be used."""


class QueryRefused(GarimError):
    """The query was not run. The message says how to write one that will be."""


class QueryFailed(GarimError):
    """The database could not answer. The message gives the class of error alone."""


class FileRefused(GarimError):
    """The file cannot be read in full, or cannot be shown to be clean."""


class UnknownToken(GarimError):
    """A token that this conversation was never given stands where a value is needed."""


class ToolError(GarimError):
    """A tool call was refused or failed. Any text from the tool has passed the entrance."""


class ApprovalError(GarimError):
    """An approval is unknown, expired, rejected or already used."""


class ApprovalRequired(GarimError):
    """The call is held until a person approves it."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.id = id

    def __str__(self) -> str:
        return f"held for approval; a person approves it with: garim approvals approve {self.id}"
