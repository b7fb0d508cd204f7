"""A conversation's turns, laid out for the page."""

from functools import partial
from typing import Any

from markupsafe import Markup

from garim.errors import ApprovalError
from garim.gate.conversations.reading import Lock, Reading, Shown
from garim.gate.conversations.turns import Turn, undecided
from garim.gate.tools import Approvals
from garim.server.console.markup import markdown, plain, token_chip
from garim.server.console.strings import strings
from garim.server.console.visit import Visit


def chip(visit: Visit, token: str, lock: Lock) -> Markup:
    title = visit.t(f"chat.token_{lock}")
    if lock == "openable":
        button = Markup(
            '<button type="button" class="token" data-token="{0}" title="{1}">{0}</button>'
        )
        return button.format(token, title)
    return Markup('<span class="token {}" title="{}">{}</span>').format(lock, title, token)


def draft(visit: Visit, text: str) -> Markup:
    """Render an answer that is still arriving. Its tokens open once it is complete."""
    return markdown(Shown.of(text, visit.gate.screens.syntax), token_chip)


def step_name(visit: Visit, tool: str) -> str:
    return visit.t(key) if (key := f"chat.tool_{tool}") in strings() else tool


def entries(visit: Visit, reading: Reading, as_model: bool) -> list[dict[str, Any]]:
    """Return each turn with its number, its text as HTML, and the state of a call that was held."""
    chips = partial(chip, visit)
    laid_out = []
    for number, (turn, text) in enumerate(reading.transcript(as_model)):
        render = markdown if turn.role == "assistant" and not as_model else plain
        laid_out.append(
            {
                "number": number,
                "turn": turn,
                "html": None if text is None else render(text, chips),
                "step": step_name(visit, turn.tool),
                "state": _state(reading, turn) if turn.state == "held" else turn.state,
            }
        )
    return laid_out


def _state(reading: Reading, held: Turn) -> str:
    if held.approval not in undecided(reading.turns):
        return next(t.state for t in reversed(reading.turns) if t.approval == held.approval)
    try:
        return Approvals(reading.owner).get(held.approval).state
    except ApprovalError:
        return "expired"
