"""The audit's pages. A customer's value is posted, and never comes back in any form."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from datetime import date, datetime, time
from typing import NamedTuple
from urllib.parse import urlencode
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response, StreamingResponse

from garim.errors import InputRefused
from garim.gate.administration.filters import FILTERS, known_users
from garim.gate.administration.inspection import Inspection
from garim.kinds import HASH
from garim.paths import ACTIONS, PATHS
from garim.server.console.routing import Page
from garim.server.console.strings import strings
from garim.server.console.visit import Visit
from garim.store.audit_search import END, Filter

PAGE_ROWS = 50
COLOURS = 6
"""Kinds that get a colour of their own in the chart. The rest share one."""
_CUSTOMER, _BEFORE = "about", "before"


class Segment(NamedTuple):
    """A part of a bar. `start` and `width` are percentages of the longest bar."""

    colour: int
    values: int
    start: float
    width: float


class Chart(NamedTuple):
    """`kinds` are in the order of their colours. None stands for the rest."""

    kinds: list[tuple[str | None, int]]
    bars: list[tuple[str, int, list[Segment]]]


def show(visit: Visit) -> Response:
    inspection = Inspection(visit.caller)
    query = _query(visit)
    before = visit.number(_BEFORE)
    query.pop(_BEFORE, None)
    wanted = _filter(inspection, query)
    rows = inspection.page(wanted, PAGE_ROWS + 1, before)
    charted = wanted.subjects is None and wanted.action in (None, "read", "masked", "restored")
    return visit.render(
        "audit.html",
        rows=rows[:PAGE_ROWS],
        older=rows[PAGE_ROWS - 1].seq if len(rows) > PAGE_ROWS else None,
        paged=bool(before),
        query=query,
        link=lambda path="/audit", **changes: _address(path, {**query, **changes}),
        chart=_chart(inspection.totals(wanted), wanted) if charted and not before else None,
        check=inspection.last_check(),
        users=known_users(visit.gate),
        paths=PATHS,
        actions=ACTIONS,
        kinds=[*visit.gate.policy.kinds, HASH],
    )


def show_row(visit: Visit) -> Response:
    """Answer with the part of the page that opens under a row."""
    row = Inspection(visit.caller).row(min(visit.request.path_params["seq"], END))
    if row is None:
        raise HTTPException(404)

    def heading(key: str) -> str:
        return visit.t(f"details.{key}") if f"details.{key}" in strings() else key

    return HTMLResponse(visit.html("audit_row.html", row=row, heading=heading))


def apply_filter(visit: Visit) -> Response:
    inspection = Inspection(visit.caller)
    given = {name: visit.field(name) for name in visit.form if name not in ("csrf", "zone")}
    value, customer = given.pop("customer", "").strip(), given.pop(_CUSTOMER, None)
    for name, hour in (("since", time.min), ("until", time.max)):
        with suppress(ValueError, OSError, ZoneInfoNotFoundError):  # Then the day is the server's.
            day, zone = date.fromisoformat(given.get(name, "")), ZoneInfo(visit.field("zone"))
            given[name] = datetime.combine(day, hour, zone).isoformat()
    # Only what has been read as a filter goes into the address.
    inspection.filter(given, customer)
    about = inspection.look_up(value) if value else customer
    return visit.redirect(_address("/audit", {**given, _CUSTOMER: about}))


def export(visit: Visit) -> Response:
    inspection = Inspection(visit.caller)
    wanted = _filter(inspection, _query(visit))
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        inspection.export(wanted, file, visit.language)
        file.seek(0)
        closing = stack.pop_all()

    def pieces() -> Iterator[bytes]:
        with closing:
            yield from iter(lambda: file.read(2**20), b"")

    headers = {"Content-Disposition": f'attachment; filename="audit-{date.today()}.xlsx"'}
    return StreamingResponse(pieces(), headers=headers, media_type="application/octet-stream")


def verify(visit: Visit) -> Response:
    return visit.render("audit_chain.html", verdict=Inspection(visit.caller).verify())


def _query(visit: Visit) -> dict[str, str]:
    parameters = visit.request.query_params
    query = dict(parameters)
    if len(parameters.multi_items()) > len(query):
        raise InputRefused("a filter is given twice, so one would be ignored; give it once")
    if "customer" in query:
        raise InputRefused(visit.t("audit.customer_in_address"))
    return query


def _filter(inspection: Inspection, query: Mapping[str, str]) -> Filter:
    given = {name: value for name, value in query.items() if name != _CUSTOMER}
    return inspection.filter(given, query.get(_CUSTOMER))


def _address(path: str, query: Mapping[str, object]) -> str:
    kept = {name: query[name] for name in (*FILTERS, _CUSTOMER, _BEFORE) if query.get(name)}
    return f"{path}?{urlencode(kept)}" if kept else path


def _chart(totals: Mapping[tuple[str, str, str], int], wanted: Filter) -> Chart:
    """Chart what was caught or, if that is what the filter asks for, what was restored."""
    actions = (wanted.action,) if wanted.action else ("read", "masked")
    counts = [(path, kind, n) for (path, action, kind), n in totals.items() if action in actions]
    by_kind: Counter[str] = Counter()
    for _, kind, count in counts:
        by_kind[kind] += count
    kinds: list[tuple[str | None, int]] = [*by_kind.most_common(COLOURS)]
    colours = {kind: colour for colour, (kind, _) in enumerate(kinds)}
    if rest := by_kind.total() - sum(count for _, count in kinds):
        kinds.append((None, rest))
    by_path: dict[str, Counter[int]] = defaultdict(Counter)
    for path, kind, count in counts:
        by_path[path][colours.get(kind, COLOURS)] += count
    longest = max((each.total() for each in by_path.values()), default=1)
    bars = []
    for path, each in sorted(by_path.items(), key=lambda item: -item[1].total()):
        segments, start = [], 0.0
        for colour, count in sorted(each.items()):
            segments.append(
                Segment(colour, count, round(start, 2), round(100 * count / longest, 2))
            )
            start += 100 * count / longest
        bars.append((path, each.total(), segments))
    return Chart(kinds, bars)


PAGES = [
    Page("GET /audit", show, "admin"),
    Page("GET /audit/rows/{seq:int}", show_row, "admin"),
    Page("POST /audit/filter", apply_filter, "admin"),
    Page("POST /audit/export", export, "admin"),
    Page("POST /audit/verify", verify, "admin"),
]
