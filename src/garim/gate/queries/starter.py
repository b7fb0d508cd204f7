"""The text of a first policy."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from garim.columns.suggest.rules import Proposal
from garim.gate.queries.survey import Surveyed
from garim.policy.editing import scalar

_START = """\
# Garim's policy. Paths start at this file, and `garim policy check` reviews it.
language: {language}  # of the tokens: ko writes [전화번호-1], en writes [PHONE-1]

roles:
  # `all` leaves out rrn, foreigner_id and secret. To reveal one, name it: [all, rrn]
  owner: {{reveal: all, admin: true}}
  staff: {{reveal: []}}

users:
  {user}: {{roles: [owner]}}
"""
_NO_CONNECTIONS = """
# connections:
#   crm:
#     url: sqlite:///crm.db
#     rules:
#       - {match: customer.phone, mode: token, kind: phone}
#       - {match: contract.premium, mode: pass}
"""
_CONNECTIONS = """
# These rules were proposed from names, types and sampled values. Read them, above all each `pass`
# and each CHECK. Modes: token, full, partial, hash, "null", drop, regex (for free text), pass.
# A masked column can be matched whole. `allow: [like, range]` on its rule permits more, and
# `coarse: [year, age]` lets those derivations of a birth date pass.
connections:"""


class Starter(NamedTuple):
    """A connection, with its URL as it is to be written."""

    name: str
    url: str
    password_file: str | None
    columns: Sequence[Surveyed]


def starter_policy(user: str, connections: Sequence[Starter], language: str = "ko") -> str:
    start = _START.format(language=language, user=scalar(user))
    if not connections:
        return start + _NO_CONNECTIONS
    lines = [line for connection in connections for line in _connection(connection)]
    return "\n".join([start + _CONNECTIONS, *lines, ""])


def rule_line(match: str, proposal: Proposal) -> str:
    """One item of `rules:`, with the reason as a comment."""
    kind = f", kind: {proposal.kind}" if proposal.kind else ""
    reason = proposal.reason if proposal.sure else f"CHECK: {proposal.reason}"
    return f"- {{match: {scalar(match)}, mode: {proposal.mode}{kind}}}  # {reason}"


def _connection(connection: Starter) -> Iterator[str]:
    yield f"  {scalar(connection.name)}:"
    yield f"    url: {scalar(connection.url)}"
    if connection.password_file:
        yield f"    password_file: {scalar(connection.password_file)}"
    yield "    unknown_column_action: mask  # so a column that is added later comes back as ****"
    yield "    rules:" if connection.columns else "    rules: []"
    for table, columns in groupby(connection.columns, key=lambda column: column.table):
        yield f"      # {scalar(table)}"
        yield from (f"      {rule_line(each.match, each.proposal)}" for each in columns)
