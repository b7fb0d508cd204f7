"""The model list: the names that this user can ask for, and no others."""

import asyncio

import orjson
from starlette.requests import Request
from starlette.types import Send

from garim.errors import GarimError
from garim.formats.json_values import Json
from garim.formats.providers.events import json_object
from garim.gate.caller import Caller
from garim.policy.models import Api, Model, is_model_name, route
from garim.server.proxy.handler import Handler, log, reply

LISTING_SECONDS = 5


class Listing(Handler):
    async def answer(self, caller: Caller, request: Request, body: bytes, send: Send) -> None:
        api, models, may_use = self.api(request), caller.policy.models, caller.identity.may_use
        if (id := request.path_params.get("id")) is not None:
            route(models, may_use, id, api)
            await reply(send, 200, orjson.dumps(_described(api, id)))
            return
        usable = {n: m for n, m in models.items() if m.api == api and may_use(m.roles)}
        offered = await asyncio.gather(*map(self._offered, usable.values()))
        names = list(usable)
        for entry, theirs in zip(usable, offered, strict=True):
            names += [name for name in theirs if _leads_to(caller, api, name) == entry]
        names = list(dict.fromkeys(names))
        listed: Json = {"object": "list", "data": [_described(api, name) for name in names]}
        if api == "anthropic":
            first, last = (names[0], names[-1]) if names else (None, None)
            listed = {"data": listed["data"], "has_more": False, "first_id": first, "last_id": last}
        await reply(send, 200, orjson.dumps(listed))

    async def _offered(self, model: Model) -> list[str]:
        """Return the provider's names. One that has no list still has its name in the policy."""
        if model.model or model.exempt:
            return [model.model] if model.model else []
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                with await self.providers.send(model, "models", None, method="GET") as upstream:
                    data = (json_object(await upstream.body()) or {}).get("data")
        except (GarimError, TimeoutError) as error:
            log.warning("a provider's list of models is left out: %s", error)
            return []
        ids = (
            [it.get("id") for it in data if isinstance(it, dict)] if isinstance(data, list) else []
        )
        return [id for id in ids if isinstance(id, str) and is_model_name(id)]


def _leads_to(caller: Caller, api: Api, name: str) -> str | None:
    try:
        return route(caller.policy.models, caller.identity.may_use, name, api).name
    except GarimError:
        return None


def _described(api: Api, name: str) -> Json:
    if api == "openai":
        return {"id": name, "object": "model", "created": 0, "owned_by": "garim"}
    return {"id": name, "type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"}
