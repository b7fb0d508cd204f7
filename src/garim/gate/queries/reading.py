"""The one path from SQL to masked rows."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from garim.columns.rules import Layer
from garim.errors import AccessDenied, PolicyError, QueryFailed, QueryRefused, UnknownToken
from garim.gate.caller import Caller
from garim.gate.entrance import Entrance
from garim.gate.queries import arguments
from garim.gate.queries.binding import Binding, logged
from garim.gate.queries.link import Link, Snapshot
from garim.gate.tables import TableEntrance
from garim.masked import MaskedTable
from garim.policy.connections import Parameter
from garim.sources.databases.database import Reader, Row
from garim.sql.parsing import tokenize
from garim.sql.plan import Plan
from garim.sql.redaction import is_impersonal, redacted
from garim.sql.refusals import NotUnderstood, UnknownName
from garim.sql.walk import Slot
from garim.store.shown import remember_names

_ATTEMPTS = 3


@dataclass(frozen=True)
class Request:
    """`layers` lie under the connection's. None means an administrator's query, with no rules."""

    sql: str
    layers: tuple[Layer, ...] | None = ()
    arguments: Mapping[str, object] = field(default_factory=dict)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    path: str = "query"
    template: str | None = None


class Started(NamedTuple):
    """A running query whose plan is known to fit the database."""

    snapshot: Snapshot
    plan: Plan
    arguments: dict[str, object]
    binding: Binding
    reader: Reader


def is_scoped(caller: Caller, link: Link) -> bool:
    connection = link.connection
    return bool(connection.row_scope) and not caller.identity.may_use(connection.unscoped_roles)


@contextmanager
def started(caller: Caller, link: Link, request: Request, seconds: float) -> Iterator[Started]:
    """Plan and start a query. No row is read under a plan that the schema has outgrown."""
    snapshot = link.snapshot()
    for _ in range(_ATTEMPTS):
        with ExitStack() as stack:
            try:
                running = _start(caller, snapshot, request, seconds, stack)
            except UnknownName, NotUnderstood, QueryFailed, PolicyError:
                stack.close()
                if (current := link.reread()) is snapshot:
                    raise
                snapshot = current
                continue
            if running.reader.still_defines(running.plan.relations):
                yield running
                return
        snapshot = link.reread()
    raise QueryFailed("the schema kept changing while the query ran; try again")


def _start(
    caller: Caller, snapshot: Snapshot, request: Request, seconds: float, stack: ExitStack
) -> Started:
    _ = snapshot.warnings  # A rule with `on_missing: fail` stops the query here.
    plan = snapshot.plan(request.sql, request.layers, is_scoped(caller, snapshot.link))
    wanted = {p.parameter for p in plan.pieces if isinstance(p, Slot) and p.parameter}
    given = arguments.checked(wanted, request.parameters, request.arguments, snapshot.holds_token)
    binding = Binding(caller, snapshot, plan, given)
    reader = stack.enter_context(snapshot.link.database.reading(seconds))
    if reader.start(binding.statement) != len(plan.columns):
        raise NotUnderstood("the database returned other columns than the query was read to have")
    return Started(snapshot, plan, given, binding, reader)


def read(
    caller: Caller, link: Link, request: Request, max_rows: int, entrance: Entrance | None = None
) -> MaskedTable:
    """What a given `entrance` has masked already is committed in the same audit row."""
    with _refusals_audited(caller, link, request):
        entrance = entrance or Entrance(caller, request.path, action="read")
        with started(caller, link, request, link.connection.timeout_seconds) as running:
            rows = running.reader.take(max_rows)
            truncated = bool(running.reader.take(1))
    table = _table(entrance, running, request)
    return table.admit(table.rows(_nulls_hidden(rows, running.plan)), truncated)


def stream(caller: Caller, link: Link, request: Request, size: int) -> Iterator[MaskedTable]:
    """Each batch is audited before it is handed over. The first comes even if it is empty."""
    with _refusals_audited(caller, link, request):
        entrance = Entrance(caller, request.path, action="read")
        with started(caller, link, request, link.connection.stream_timeout_seconds) as running:
            table, plan = _table(entrance, running, request), running.plan
            yield table.admit(table.rows(_nulls_hidden(running.reader.take(size), plan)))
            # It is still one read. The later rows add only counts, and whom the values concern.
            rest = Entrance(caller, request.path)
            table = TableEntrance(rest, plan.columns, running.snapshot.rules(request.layers or ()))
            while rows := running.reader.take(size):
                rest.detail = {"connection": link.name, "continued": True, "rows": 0}
                yield table.admit(table.rows(_nulls_hidden(rows, plan)))


def _table(entrance: Entrance, running: Started, request: Request) -> TableEntrance:
    snapshot, plan, layers = running.snapshot, running.plan, request.layers or ()
    warnings = list(snapshot.warnings)
    for layer in layers:
        sources = {source for column in plan.columns for source in column.sources}
        warnings += layer.check_missing(sources, [column.name for column in plan.columns])
    read = sorted(map(str, plan.read))
    entrance.detail.update(connection=snapshot.link.name, sql=plan.redacted, read=read)
    if request.template:
        entrance.detail["template"] = request.template
    if running.arguments:
        entrance.detail["parameters"] = logged(plan, running.arguments, entrance.texts)
    entrance.concerns(running.binding.subjects)
    table = TableEntrance(entrance, plan.columns, snapshot.rules(layers), warnings)
    for column in entrance.detail["columns"]:
        # A pivot is headed by values, as in `SUM(...) AS 김하늘`, and the audit may hold none.
        if not is_impersonal(column["name"], snapshot.schema):
            column["name"] = "?"
    remember(entrance.caller, [*(relation.name for relation in plan.relations), *read])
    return table


def _nulls_hidden(rows: list[Row], plan: Plan) -> list[Row]:
    """`NULLIF(SUBSTR(phone, 5, 1), '7')` must look the same whatever the digit is."""
    if not (telling := plan.telling_nulls):
        return rows
    return [
        tuple(
            "NULL" if cell is None and place in telling else cell for place, cell in enumerate(row)
        )
        for row in rows
    ]


def remember(caller: Caller, names: list[str]) -> None:
    """Note that the conversation was shown these tables and `table.column`s."""
    if caller.conversation is not None:
        remember_names(caller.gate.store.database, caller.identity.id, caller.conversation, names)


@contextmanager
def _refusals_audited(caller: Caller, link: Link, request: Request) -> Iterator[None]:
    try:
        yield
    except (QueryRefused, QueryFailed, UnknownToken, AccessDenied) as refusal:
        detail = {"connection": link.name, "reason": type(refusal).__name__}
        if request.template:
            detail["template"] = request.template
        with suppress(QueryRefused, QueryFailed):
            tokens = tokenize(request.sql, link.database.dialect)
            detail["sql"] = redacted(request.sql, tokens, link.known, None)
            if isinstance(refusal, QueryRefused):
                remember(caller, list(filter(link.known.knows, re.findall(r"\w+", str(refusal)))))
        caller.record(request.path, "refused", **detail)
        raise
