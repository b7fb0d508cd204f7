"""The pages in the side bar."""

from typing import NamedTuple

from garim.gate.caller import Caller
from garim.gate.playbooks import Playbooks
from garim.gate.tools import Approvals

_COUNTED = 100
"""The side bar writes this many as `99+`."""


class Entry(NamedTuple):
    """`name` is the path, the icon and the key of the title. `waiting` is a count."""

    name: str
    waiting: int = 0
    admin: bool = False


def navigation(caller: Caller, admin: bool) -> list[Entry]:
    entries = [
        Entry("chat"),
        Entry("approvals", sum(held.may_decide for held in Approvals(caller).list(limit=_COUNTED))),
        Entry("playbooks"),
        Entry("notifications", Playbooks(caller).unread()),
        *(Entry(name, admin=True) for name in ("rules", "audit", "people")),
    ]
    return [entry for entry in entries if admin or not entry.admin]
