"""Column rules as they are written in the policy or passed with a call."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from garim.policy.fields import KindName, Section, compile_regex

Mode = Literal["token", "full", "partial", "hash", "null", "drop", "regex", "pass"]
UnknownColumnAction = Literal["mask", "drop", "pass"]
Use = Literal["like", "range", "part"]
Coarse = Literal["year", "month", "decade", "age", "length", "domain"]

_ONLY_WITH = {"keep_head": "partial", "keep_tail": "partial", "patterns": "regex"}


class Rule(Section):
    """How the columns that `match` names are masked."""

    match: str = Field(min_length=1)
    mode: Mode
    kind: KindName | None = None
    keep_head: int | None = Field(None, ge=0)
    keep_tail: int | None = Field(None, ge=0)
    patterns: tuple[str, ...] | None = None
    on_missing: Literal["skip", "warn", "fail"] = "warn"
    allow: tuple[Use, ...] = ()
    """Conditions on the column that reveal it step by step, and are allowed all the same."""
    coarse: tuple[Coarse, ...] = ()
    """Derivations of the column that may pass unmasked."""

    @property
    def regex(self) -> str | None:
        """The expression in a `/regex/` match."""
        slashed = len(self.match) > 2 and self.match[0] == self.match[-1] == "/"
        return self.match[1:-1] if slashed else None

    @field_validator("mode", mode="before")
    @classmethod
    def _unquoted_null(cls, mode: object) -> object:
        return "null" if mode is None else mode

    @model_validator(mode="after")
    def _applies_as_written(self) -> Self:
        if self.regex:
            compile_regex(self.regex)
        elif self.match.startswith("/"):
            raise ValueError("a regex match needs a closing slash, as in /^tel_/")
        for key, mode in _ONLY_WITH.items():
            if getattr(self, key) is not None and self.mode != mode:
                raise ValueError(f"{key} has no effect in mode {self.mode}; use mode: {mode}")
        if self.kind and self.mode in ("pass", "regex"):
            raise ValueError(f"kind has no effect in mode {self.mode}; use mode: token")
        return self


class Ruled(Section):
    """A section that carries one layer of column rules."""

    rules: tuple[Rule, ...] = ()
    unknown_column_action: UnknownColumnAction | None = None
