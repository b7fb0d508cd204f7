"""A person's message and its files, through the entrance."""

from collections.abc import Sequence
from typing import NamedTuple

from garim.errors import FileRefused, InputRefused
from garim.gate.caller import Caller
from garim.gate.conversations.turns import Turn
from garim.gate.entrance import Entrance
from garim.gate.files.held import file_name, file_text
from garim.gate.names_log import note_typed
from garim.store.conversations import Spelling
from garim.tokens.edits import edited
from garim.tokens.syntax import TokenSyntax

MAX_MESSAGE_CHARACTERS = 1_000_000
"""With its files' text. No model takes more."""
_TITLE_CHARACTERS = 60


class Upload(NamedTuple):
    name: str
    data: bytes


def masked_message(caller: Caller, text: str, uploads: Sequence[Upload]) -> Turn:
    if not text.strip() and not uploads:
        raise InputRefused("the message is empty")
    _check_length(len(text))
    # Files come first, so that a name which one of them gives away is known in the message.
    attachments = []
    for upload in uploads:
        attachments.append(_attached(caller, upload))
        _check_length(len(text) + sum(len(content) for _, content in attachments))
    entrance = Entrance(caller, "text", typed=True)
    edits = entrance.edits([text]).get(0, [])
    masked = entrance.admit(edited(text, edits))
    note_typed(caller, masked.text)
    tokens = [caller.gate.screens.syntax.read(edit.text) for edit in edits]
    entries = caller.scope.read(filter(None, tokens))
    typed, shift = [], 0
    for (start, end, written), token in zip(edits, tokens, strict=True):
        if token and (reference := entries[token].reference):
            typed.append(Spelling(start + shift, text[start:end], reference.hex()))
        shift += len(written) - (end - start)
    return Turn("user", masked.text, attachments, typed=typed)


def title_of(message: Turn, syntax: TokenSyntax) -> str:
    """Return the message's start, cut where no token stands."""
    text = message.text.strip() or message.attachments[0][0]
    line = " ".join(text[: 4 * _TITLE_CHARACTERS].split())
    ends = (m.end for m in syntax.find(line) if m.start < _TITLE_CHARACTERS < m.end)
    end = next(ends, _TITLE_CHARACTERS)
    return line[:end] + ("…" if line[end:] else "")


def _attached(caller: Caller, upload: Upload) -> tuple[str, str]:
    entrance = Entrance(caller, "file")
    text = file_text(entrance, upload.name, upload.data, limit=MAX_MESSAGE_CHARACTERS)
    name = file_name(entrance, upload.name)
    if not text.strip():
        raise FileRefused(f"{name} holds no text, and the model is given text alone")
    return name, entrance.admit(text, files=1, as_text=True).text


def _check_length(characters: int) -> None:
    if characters > MAX_MESSAGE_CHARACTERS:
        raise InputRefused(
            f"a message and its files hold at most {MAX_MESSAGE_CHARACTERS:,} characters; send less"
        )
