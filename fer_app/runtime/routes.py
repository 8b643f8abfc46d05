"""The routes that a tab's own script calls. The tab's token never appears in a URL."""

import re
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.status import WS_1001_GOING_AWAY, WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from fer_app.runtime.registry import get_registry

TOKEN_PATTERN = re.compile(r"[0-9a-f]{32}")
_TOKEN_HEADER = "X-Workspace-Token"
_WS_TAB_UNLOADED = 4000


async def _track_presence(socket: WebSocket) -> None:
    """Receive a tab's token, then echo its heartbeats. The close code gives the cause."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        token = await socket.receive_text()
        if not TOKEN_PATTERN.fullmatch(token):
            await socket.close(WS_1008_POLICY_VIOLATION)
            return
        registry, close_code = get_registry(), None
        registry.add_connection(token, socket)
        try:
            while True:
                await socket.receive_text()
                await socket.send_text("")
        except WebSocketDisconnect as disconnect:
            close_code = disconnect.code
        finally:
            is_tab_closed = close_code in (WS_1001_GOING_AWAY, _WS_TAB_UNLOADED)
            registry.remove_connection(token, socket, is_tab_closed=is_tab_closed)


def _send_resource(request: Request) -> Response:
    workspace = get_registry().find_workspace(request.headers.get(_TOKEN_HEADER, ""))
    provider = workspace.resource_providers.get(request.path_params["name"]) if workspace else None
    content = provider(request.path_params["index"]) if provider else None
    return Response(
        content,
        404 if content is None else 200,
        {"Cache-Control": "no-store"},
        "application/octet-stream",
    )


ROUTES: list[BaseRoute] = [
    WebSocketRoute("/workspace/presence", _track_presence),
    Route("/workspace/resources/{name}/{index:int}", _send_resource),
]
