"""Telling a client that a listing has changed. Nothing is said of what is in it."""

from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ServerEvent,
    ToolsListChanged,
    event_to_notification,
)

EVENTS: dict[str, ServerEvent] = {
    "tools": ToolsListChanged(),
    "prompts": PromptsListChanged(),
    "resources": ResourcesListChanged(),
}


class Changes:
    """Serves one client, whether it subscribes or expects to be told after the handshake."""

    def __init__(self, server: Server[Any]) -> None:
        self.pending: set[str] = set()
        """Keys of `EVENTS`. They are gathered, so that a restless connector floods nobody."""
        self._bus = InMemorySubscriptionBus()
        self._greeted: ServerSession | None = None
        listen = ListenHandler(self._bus)
        server.add_request_handler(
            "subscriptions/listen", types.SubscriptionsListenRequestParams, listen
        )
        server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._greet
        )

    async def announce(self) -> None:
        while self.pending:
            event = EVENTS[self.pending.pop()]
            await self._bus.publish(event)
            if self._greeted:
                await self._greeted.send_notification(event_to_notification(event, {}))

    async def _greet(self, ctx: ServerRequestContext[Any, Any], _: object) -> None:
        self._greeted = ctx.session
