"""The model APIs under `/v1`, for unmodified SDKs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from starlette.routing import Route

from garim.formats.providers.endpoints import CONVERSATIONS, ENDPOINTS, RESPONSES
from garim.gate.gate import Gate
from garim.server.part import Part
from garim.server.proxy.beat import Beat
from garim.server.proxy.lane import Lane
from garim.server.proxy.listing import Listing
from garim.server.proxy.relay import Carriage, Fetch, Post, Unserved
from garim.sources.providers import Providers

_SAMPLE = "홍길동 고객님, 010-0000-0000"


def part(gate: Gate) -> Part:
    providers, lane = Providers(), Lane(gate)
    carriage = Carriage(gate, providers, lane, Beat(gate))

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        if gate.policy.models:
            # Loads the detectors, which the first requests would otherwise all do at once.
            gate.screens.scanner(gate.screens.kinds, True).scan(_SAMPLE)
        with closing(lane):
            async with providers:
                yield

    routes = [Route(f"/v1/{e.path}", Post(carriage, e), methods=["POST"]) for e in ENDPOINTS]
    for endpoint, tail, methods in (
        (RESPONSES, "", ["GET", "DELETE"]),
        (RESPONSES, "/cancel", ["POST"]),
        (CONVERSATIONS, "", ["GET", "DELETE"]),
    ):
        fetch = Fetch(carriage, endpoint, tail)
        routes.append(Route(f"/v1/{endpoint.path}/{{id}}{tail}", fetch, methods=methods))
    listing = Listing(gate, providers)
    routes += [
        Route(path, listing, methods=["GET"]) for path in ("/v1/models", "/v1/models/{id:path}")
    ]
    routes.append(Route("/v1/{rest:path}", Unserved(gate, providers)))
    return Part(routes, lifespan)
