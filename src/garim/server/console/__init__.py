"""The web console: server-rendered pages that load nothing from outside."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePath

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from garim.gate.gate import Gate
from garim.server.console import account, approvals, audit, chat, login, playbooks, rules, sso
from garim.server.console.rendering import static_files
from garim.server.console.routing import HEADERS, guarded
from garim.server.part import Part
from garim.sources.providers import Providers

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def part(gate: Gate) -> Part:
    areas = (login, sso, account, chat, approvals, playbooks, rules, audit)
    providers = Providers()

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with providers:
            yield

    pages = (guarded(gate, providers, page) for area in areas for page in area.PAGES)
    return Part([Route("/static/{name}", _static), *pages], lifespan)


async def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in static_files():
        return Response(status_code=404, headers=HEADERS)
    headers = {**HEADERS, "Cache-Control": "public, max-age=31536000, immutable"}
    return Response(static_files()[name], 200, headers, _MEDIA_TYPES[PurePath(name).suffix])
