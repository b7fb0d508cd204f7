"""What the server counts, for Prometheus and the request log. Labels are names, never values."""

import logging
import time
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from garim.gate.gate import Gate
from garim.store.audit_rows import Event

log = logging.getLogger("garim.requests")


class Metrics:
    """One registry per server."""

    def __init__(self, gate: Gate) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        seconds = Histogram(
            "garim_request_seconds", "Time to answer", ["route", "status"], registry=registry
        )
        rows = Counter(
            "garim_audit_rows", "Audit rows written", ["path", "action"], registry=registry
        )
        values = Counter(
            "garim_values", "Values masked or restored", ["action", "kind"], registry=registry
        )
        Gauge(
            "garim_policy_broken", "1 while the policy file is not in force", registry=registry
        ).set_function(lambda: gate.policy_problem is not None)
        # Finding a series by its labels costs more than counting in it.
        self.seconds = cache(seconds.labels)
        self._rows, self._values = cache(rows.labels), cache(values.labels)
        gate.store.audit.observers.append(self._count)

    def _count(self, event: Event) -> None:
        self._rows(event.path, event.action).inc()
        for kind, count in event.counts.items():
            self._values(event.action, kind).inc(count)


class Measured:
    """Times each request under its route's pattern, since a real path may hold anything."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, start = 500, time.perf_counter()

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noted)
        finally:
            seconds = time.perf_counter() - start
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.seconds(route, status).observe(seconds)
            if log.isEnabledFor(level := logging.INFO if status < 500 else logging.ERROR):
                fields = {"route": route, "status": status, "ms": round(1000 * seconds, 1)}
                log.log(level, "request", extra={"fields": fields})
