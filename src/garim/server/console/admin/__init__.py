"""The console's pages for rules, the audit and playbooks."""

from starlette.routing import BaseRoute

from garim.gate.caller import Caller
from garim.gate.gate import Gate
from garim.gate.playbooks import Playbooks
from garim.server.console.admin import audit, columns, patterns, playbooks, rules, tools
from garim.server.console.routing import page

_FOR_ADMINISTRATORS = {
    "GET /rules": rules.overview,
    "GET /rules/check": rules.check,
    "GET /rules/columns": columns.show,
    "POST /rules/columns": columns.save,
    "POST /rules/columns/preview": columns.preview,
    "GET /rules/patterns": patterns.show,
    "POST /rules/patterns": patterns.save,
    "POST /rules/patterns/preview": patterns.preview,
    "GET /rules/tools": tools.show,
    "POST /rules/tools": tools.save,
    "GET /audit": audit.show,
    "GET /audit/rows/{seq:int}": audit.show_row,
    "POST /audit/filter": audit.apply_filter,
    "POST /audit/export": audit.export,
    "POST /audit/verify": audit.verify,
}
_FOR_EVERYONE = {
    "GET /playbooks": playbooks.overview,
    "POST /playbooks/start": playbooks.start,
    "GET /playbooks/runs/{id}": playbooks.show_run,
    "POST /playbooks/runs/{id}/download": playbooks.download,
    "GET /notifications": playbooks.notifications,
    "POST /notifications/read": playbooks.mark_read,
}


def routes(gate: Gate) -> list[BaseRoute]:
    return [
        *(page(gate, route, each, who="admin") for route, each in _FOR_ADMINISTRATORS.items()),
        *(page(gate, route, each, who="user") for route, each in _FOR_EVERYONE.items()),
    ]


def unread(caller: Caller) -> int:
    """Return how many of the caller's runs have news."""
    return Playbooks(caller).unread()
