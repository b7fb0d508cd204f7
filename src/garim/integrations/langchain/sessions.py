"""Whose run this is."""

from collections.abc import Callable
from typing import Any

from langgraph.runtime import get_runtime

from garim.errors import InputRefused
from garim.gate.session import Session

type Sessions = Session | Callable[[Any], Session]
"""One session, or a function from a run's `context` to its session."""


def session_of(sessions: Sessions) -> Session:
    """Return the session of the run under way."""
    return session_for(sessions, get_runtime().context if callable(sessions) else None)


def session_for(sessions: Sessions, context: object) -> Session:
    session = sessions(context) if callable(sessions) else sessions
    if not isinstance(session, Session):
        raise InputRefused(
            f"expected a Session, not {type(session).__name__}; get one from gate.session(...)"
        )
    return session
