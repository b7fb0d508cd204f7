"""What an audit row holds, and how it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from garim.tokens.hashes import REFERENCE_BYTES, write_hashes

INDEXED_SUBJECTS = 64
"""A row about more values than this is searched by its contents, not through the index."""

BULK_TAG = b"bulk"
_EPOCH = datetime.fromtimestamp(0, UTC)


class Actor(NamedTuple):
    """Who acted, from where, and as part of what. `via` is the interface, such as `cli`."""

    user_id: str
    user_name: str
    client: str
    via: str
    conversation: str | None
    workflow: str | None
    step: str | None
    run: str | None


COLUMNS = f"seq, at, path, action, {', '.join(Actor._fields)}, counts, detail, mac, subjects"


@dataclass(frozen=True)
class Event:
    """Something to record. It holds names, counts and keyed references; never content."""

    actor: Actor
    path: str
    action: str
    counts: Mapping[str, int] = field(default_factory=dict)
    detail: Mapping[str, Any] = field(default_factory=dict)
    subjects: bytes = b""
    """The references of the values concerned, end to end."""

    def fields(self) -> tuple[str | None, ...]:
        counts, detail = (orjson.dumps(part).decode() for part in (self.counts, self.detail))
        return (self.path, self.action, *self.actor, counts, detail)


@dataclass(frozen=True)
class Row:
    """A recorded event."""

    seq: int
    at: datetime
    event: Event

    @classmethod
    def of(cls, stored: Sequence[Any]) -> Row:
        seq, at, path, action, *actor, counts, detail, _, subjects = stored
        event = Event(
            Actor(*actor), path, action, orjson.loads(counts), orjson.loads(detail), subjects
        )
        return cls(seq, _EPOCH + timedelta(microseconds=at), event)

    @property
    def subject_count(self) -> int:
        return len(self.event.subjects) // REFERENCE_BYTES

    def as_json(self) -> dict[str, Any]:
        event = self.event
        listed = event.subjects[: INDEXED_SUBJECTS * REFERENCE_BYTES]
        return {
            "seq": self.seq,
            "time": self.at.isoformat(),
            "path": event.path,
            "action": event.action,
            **event.actor._asdict(),
            "counts": event.counts,
            "detail": event.detail,
            "subject_count": self.subject_count,
            "subjects": write_hashes(split_subjects(listed)),
        }


def microseconds(at: datetime) -> int:
    return (at.astimezone(UTC) - _EPOCH) // timedelta(microseconds=1)


def kinds_of(event: Event) -> set[str]:
    return {*event.counts, *event.detail.get("masked", ())}


def facet_tag(*parts: str) -> bytes:
    """Join user, kind, path and action, or the first of them. An empty user or kind is any."""
    return "\0".join(("facet", *parts, "")).encode()


def split_subjects(subjects: bytes) -> list[bytes]:
    return [subjects[i : i + REFERENCE_BYTES] for i in range(0, len(subjects), REFERENCE_BYTES)]


def tags_of(event: Event) -> set[bytes]:
    """Return the index entries by which filters find the event."""
    bulk = len(event.subjects) > INDEXED_SUBJECTS * REFERENCE_BYTES
    found = {BULK_TAG} if bulk else set(split_subjects(event.subjects))
    kinds = frozenset(kinds_of(event))
    return found | _facets(event.actor.user_id, kinds, event.path, event.action)


@lru_cache(maxsize=4096)
def _facets(user: str, kinds: frozenset[str], path: str, action: str) -> frozenset[bytes]:
    return frozenset(facet_tag(u, k, path, action) for u in ("", user) for k in ("", *kinds))
