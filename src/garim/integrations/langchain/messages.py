"""Where text lives in LangChain's messages, and the seal on one that has been masked."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from garim.formats.providers import chat
from garim.formats.providers.shapes import (
    Fields,
    Found,
    Shape,
    anything,
    arguments,
    inline_file,
    kept,
    labelled,
    signed,
    text,
    typed,
    unchecked,
)
from garim.gate.frameworks import Transcript
from garim.policy.models import Route

type Body = dict[str, Any]

_SEAL = "garim_seal"
_SENT = ("content", "name", "additional_kwargs", "tool_calls", "invalid_tool_calls")
_MEDIA = Fields(
    "mime_type file_id", base64=kept, data=kept, source=kept, image_url=kept, input_audio=kept
)
_REMOTE = unchecked("remote_files", text)
_FILE = Fields(
    "mime_type source_type",
    base64=inline_file,
    data=inline_file,
    file=chat.FILE,
    **dict.fromkeys(("url", "file_id", "id"), _REMOTE),
)
_CALL = Fields("name", args=arguments(), input=arguments(), arguments=arguments())
_BLOCKS: dict[str, Shape] = {
    "text input_text output_text": Fields(text=text, annotations=anything, citations=anything),
    "text-plain": Fields("mime_type", base64=inline_file, url=_REMOTE, file_id=_REMOTE),
    "image image_url input_image": unchecked("images", _MEDIA),
    "audio input_audio": unchecked("audio", _MEDIA),
    "video": unchecked("video", _MEDIA),
    "file": _FILE,
    "input_file": chat.FILE,
}
_SPOKEN: dict[str, Shape] = {
    "thinking reasoning": Fields(
        "signature extras", anything, thinking=signed, reasoning=signed, summary=signed
    ),
    "redacted_thinking": Fields("data"),
    "tool_use tool_call function_call": _CALL,
}


def _message(content: Shape) -> Fields:
    return Fields(
        content=content,
        name=labelled,
        additional_kwargs=Fields("", anything, parsed=kept),
        tool_calls=_CALL,
        invalid_tool_calls=_CALL,
    )


_GIVEN = _message(typed(_BLOCKS))
_SAID = _message(typed(_BLOCKS | _SPOKEN, other=anything))


class Editing:
    """Copies of some messages, and the places in those copies."""

    def __init__(
        self, transcript: Transcript, messages: Sequence[BaseMessage], chosen: Route | None = None
    ) -> None:
        self._messages = messages
        self._bodies = [deepcopy(_body(message)) for message in messages]
        self.places = transcript.places(self._walk, chosen)

    def _walk(self, found: Found) -> None:
        for index, message in enumerate(self._messages):
            (_SAID if isinstance(message, AIMessage) else _GIVEN)(self._bodies, index, found)

    def messages(self) -> list[Any]:
        pairs = zip(self._messages, self._bodies, strict=True)
        return [message.model_copy(update=body) for message, body in pairs]


def masked[M: BaseMessage](transcript: Transcript, messages: Iterable[M]) -> list[M]:
    """Return the messages, sealed. One that was sealed already is returned itself."""
    result = list(messages)
    new = [at for at, message in enumerate(result) if not _is_sealed(transcript, message)]
    if new:
        editing = Editing(transcript, [result[at] for at in new])
        transcript.mask(editing.places)
        for at, message in zip(new, editing.messages(), strict=True):
            result[at] = sealed(transcript, message)
        if typed := [result[at].text for at in new if isinstance(result[at], HumanMessage)]:
            transcript.typed(typed[-1])
    return result


def sealed[M: BaseMessage](transcript: Transcript, message: M) -> M:
    """Mark a message that the gate or a model behind it wrote. Any edit voids the mark."""
    metadata = {**message.response_metadata, _SEAL: _seal(transcript, message)}
    return message.model_copy(update={"response_metadata": metadata})


def _is_sealed(transcript: Transcript, message: BaseMessage) -> bool:
    return bool(message.response_metadata.get(_SEAL) == _seal(transcript, message))


def _seal(transcript: Transcript, message: BaseMessage) -> str:
    body = _body(message)
    if isinstance(message, AIMessage):
        body.pop("name", None)  # An agent puts its own name on a reply afterwards.
    return transcript.seal(body)


def _body(message: BaseMessage) -> Body:
    return {field: value for field in _SENT if (value := getattr(message, field, None))}
