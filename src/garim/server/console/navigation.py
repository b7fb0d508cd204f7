"""The pages in the side bar."""

from typing import NamedTuple

from garim.gate.tools import Approvals
from garim.server.console.admin import unread
from garim.server.console.visit import Visit


class Entry(NamedTuple):
    """`name` is the path, the icon and the key of the title. `waiting` is a count."""

    name: str
    waiting: int = 0
    admin: bool = False


def navigation(visit: Visit) -> list[Entry]:
    entries = [
        Entry("chat"),
        Entry("approvals", sum(held.may_decide for held in Approvals(visit.caller).list())),
        Entry("playbooks"),
        Entry("notifications", unread(visit.caller)),
        *(Entry(name, admin=True) for name in ("rules", "audit", "people")),
    ]
    return [entry for entry in entries if visit.admin or not entry.admin]
