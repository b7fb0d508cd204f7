"""The one way to a prompt."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from garim.errors import InputRefused
from garim.masked import Masked

type Speaker = Literal["user", "assistant"]

TOKEN_INSTRUCTION = (
    "Personal data appears as tokens: a label and a number in square brackets. Treat each token "
    "as the real value, and copy it exactly, brackets included. Never translate, reformat or "
    "invent one."
)
"""Constant, so that prompt caches keep working."""

NAMING_INSTRUCTION = (
    "Use business names, never table or column names, in answers, files, file names, headings "
    "and messages."
)


@dataclass(frozen=True)
class Prompt:
    """A system text and turns, all of them masked. `build_prompt` makes one."""

    system: tuple[Masked, ...]
    turns: tuple[tuple[Speaker, tuple[Masked, ...]], ...]

    def __post_init__(self) -> None:
        for part in (*self.system, *(part for _, parts in self.turns for part in parts)):
            if not isinstance(part, Masked):
                raise InputRefused(
                    f"a prompt takes Masked values, not {type(part).__name__}; pass data through "
                    "session.mask, and your own words through garim.literal"
                )
        if any(speaker not in ("user", "assistant") for speaker, _ in self.turns):
            raise InputRefused('a turn\'s speaker is "user" or "assistant"')

    @property
    def text(self) -> str:
        """The whole prompt as one string, for a model that takes no messages."""
        return "\n\n".join(message["content"] for message in self.to_openai())

    def __str__(self) -> str:
        return self.text

    def to_openai(self) -> list[Any]:
        """Return `messages` for Chat Completions, or `input` for Responses."""
        parts = self.to_anthropic()
        return [{"role": "system", "content": parts["system"]}, *parts["messages"]]

    def to_anthropic(self) -> dict[str, Any]:
        """Return `system` and `messages`, to be passed with `**`."""
        return {
            "system": _joined([*self.system, f"{TOKEN_INSTRUCTION} {NAMING_INSTRUCTION}"]),
            "messages": [{"role": who, "content": _joined(parts)} for who, parts in self.turns],
        }


def build_prompt(
    *parts: Masked,
    system: Masked | None = None,
    history: Iterable[tuple[Speaker, Masked]] = (),
) -> Prompt:
    """Build a prompt whose last turn is `parts`. Any plain string is refused."""
    earlier = tuple((speaker, (said,)) for speaker, said in history)
    return Prompt(() if system is None else (system,), (*earlier, ("user", parts)))


def _joined(parts: Iterable[object]) -> str:
    return "\n\n".join(map(str, parts))
