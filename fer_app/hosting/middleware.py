"""ASGI middleware that enforces the access policy on pages, websockets, uploads and media."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fer_app.hosting.access import (
    TOKEN_LIFETIME_S,
    VISITOR_COOKIE,
    AccessPolicy,
    LocalAccess,
    NetworkAccess,
    check_policy,
)
from fer_app.hosting.addresses import is_loopback
from fer_app.hosting.plain_pages import render_join_page
from fer_app.hosting.rate_limiter import TooManyAttempts

_MAX_FORM_BYTES = 1000
_REVOCATION_POLL_INTERVAL_S = 0.5
_HOST_PATTERN = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?")
_SECURITY_HEADERS = {
    # Makes the browser block requests to any other origin.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: "
    "mediastream:; connect-src 'self' data: blob: ws://{host} wss://{host}; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessMiddleware:
    """Rejects requests that the policy does not authorize, and closes websockets on revocation.

    Parameters
    ----------
    app : ASGIApp
        The application to protect.
    policy : LocalAccess or NetworkAccess
        Who may connect.
    """

    def __init__(self, app: ASGIApp, policy: AccessPolicy) -> None:
        self._app = app
        self._policy = check_policy(policy)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection.

        Parameters
        ----------
        scope, receive, send
            As in the ASGI specification.
        """
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection, policy = HTTPConnection(scope), self._policy
        response = await self._intercept_request(connection, receive)
        if scope["type"] == "http":
            if response:
                return await response(scope, receive, send)
            return await self._app(scope, receive, _add_security_headers(connection, send))
        if response:
            return await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
        if isinstance(policy, LocalAccess):
            return await self._app(scope, receive, send)
        await _serve_until_revoked(
            self._app, scope, receive, send, lambda: policy.is_visitor(connection.cookies)
        )

    async def _intercept_request(
        self, connection: HTTPConnection, receive: Receive
    ) -> Response | None:
        """Return the middleware's own response, or None to pass the request to the app."""
        path, is_http = connection.scope["path"], connection.scope["type"] == "http"
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        client = connection.client.host if connection.client else ""
        if path == "/healthz":
            return PlainTextResponse("ok")
        # For a foreign origin, Streamlit would query an outside host for this machine's address.
        is_foreign_origin = origin is not None and origin.partition("://")[2] != host
        if is_foreign_origin or not _HOST_PATTERN.fullmatch(host):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if isinstance(self._policy, LocalAccess):
            # The Host header is checked to prevent DNS rebinding.
            if is_loopback(client) and is_loopback(urlsplit(f"//{host}").hostname or ""):
                return None
            return PlainTextResponse("Open this at localhost. For a room, use `mien serve`.", 403)
        if is_http and path == "/join":
            return await _handle_join(self._policy, Request(connection.scope, receive), client)
        if is_http and path.startswith("/pupil/"):
            return None  # these routes verify the lesson token on every request
        if self._policy.is_visitor(connection.cookies):
            return None
        message = (
            "This device needs the current join code."
            if VISITOR_COOKIE in connection.cookies
            else ""
        )
        return render_join_page(401, message, redirect_path=path)


def _add_security_headers(connection: HTTPConnection, send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _SECURITY_HEADERS.items():
                headers.setdefault(name, value.format(host=connection.headers["host"]))
            if connection.scope["path"].startswith("/media/"):
                headers["Cache-Control"] = "no-store"  # no faces in a shared tablet's cache
        await send(message)

    return send_with_headers


async def _serve_until_revoked(
    app: ASGIApp, scope: Scope, receive: Receive, send: Send, is_authorized: Callable[[], bool]
) -> None:
    """Run a websocket, and disconnect both of its ends once `is_authorized` returns False.

    It polls, because ``mien invite --new-code`` revokes tokens from another process. The app is
    disconnected without waiting for the client's close handshake.
    """
    is_closed = False

    async def wait_for_revocation() -> None:
        while is_authorized():
            await asyncio.sleep(_REVOCATION_POLL_INTERVAL_S)

    async def send_while_open(message: Message) -> None:
        nonlocal is_closed
        if not is_closed:
            is_closed = message["type"] == "websocket.close"
            await send(message)

    async def receive_while_authorized() -> Message:
        reception = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((reception, revocation), return_when=asyncio.FIRST_COMPLETED)
        finally:
            reception.cancel()
        if not revocation.done():
            return reception.result()
        with suppress(OSError):  # the client has already disconnected
            await send_while_open({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
        return {"type": "websocket.disconnect", "code": WS_1008_POLICY_VIOLATION}

    async def send_while_authorized(message: Message) -> None:
        if not revocation.done():
            await send_while_open(message)

    revocation = asyncio.create_task(wait_for_revocation())
    try:
        await app(scope, receive_while_authorized, send_while_authorized)
    finally:
        revocation.cancel()


async def _handle_join(policy: NetworkAccess, request: Request, client: str) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_FORM_BYTES:
            return render_join_page(413)
    fields = dict(parse_qsl(body.decode(errors="replace"))) or dict(request.query_params)
    redirect_path = fields["then"] if re.fullmatch(r"/[a-z]*", fields.get("then", "")) else "/"
    if "code" not in fields:
        return render_join_page(200)
    try:
        token = policy.issue_token(fields["code"], client)
    except TooManyAttempts as error:
        return render_join_page(429, str(error), redirect_path=redirect_path)
    if token is None:
        return render_join_page(401, "That is not the join code.", redirect_path=redirect_path)
    response = RedirectResponse(redirect_path, 303)
    response.set_cookie(
        VISITOR_COOKIE, token, TOKEN_LIFETIME_S, secure=True, httponly=True, samesite="lax"
    )
    return response
