"""The memory budget for uploads that Streamlit is still receiving or holding."""

import asyncio
import mmap
import re
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime import Runtime

from fer_app.runtime.registry import get_registry

_UPLOAD_PATH_PATTERN = re.compile(r"/_stcore/upload_file/(?P<session_id>[^/]+)/[^/]+")
_CHUNK_BYTES = 2**20


def _measure_buffered_bytes() -> Counter[str]:
    """Return, by session, the size of the buffered files of incomplete batches."""
    storage = dict(Runtime.instance().uploaded_file_mgr.file_storage)  # type: ignore[attr-defined]
    return Counter(
        {
            session_id: sum(len(file.data) for file in list(files.values()))
            for session_id, files in storage.items()
        }
    )


class UploadBudgetMiddleware:
    """Discards an upload that does not fit in the budgets, before it is buffered.

    The request still succeeds, because the browser would show only a status code for a failure.
    `inputs.render_uploader` finds the file missing, and explains why.

    Streamlit's parser holds two to three copies of a body. Each body is therefore received into
    one buffer of its exact size, and complete bodies are parsed one at a time.

    Parameters
    ----------
    app : ASGIApp
        Streamlit's application.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._incoming_bytes: Counter[str] = Counter()
        self._parser_lock = asyncio.Lock()

    def _has_capacity(self, session_id: str) -> bool:
        registry, pending_bytes = get_registry(), _measure_buffered_bytes() + self._incoming_bytes
        return (
            pending_bytes[session_id] <= registry.budget.workspace_bytes
            and pending_bytes.total() + registry.measure_used_bytes()
            <= registry.budget.server_bytes
        )

    async def _replay_body(self, receive: Receive, byte_count: int) -> AsyncGenerator[Message]:
        """Yield a body once it is complete. The lock is held until the generator is closed."""
        # Unlike a heap block, a mapping takes memory only as it is filled, and returns all of it.
        with mmap.mmap(-1, max(byte_count, 1)) as buffer:
            message: Message = {"more_body": True}
            while message.get("more_body"):
                message = await receive()
                buffer.write(message.get("body", b""))
            async with self._parser_lock:
                if message["type"] == "http.request":
                    for start in range(0, byte_count, _CHUNK_BYTES):
                        chunk = buffer[start : start + _CHUNK_BYTES]
                        yield {"type": "http.request", "body": chunk, "more_body": True}
                buffer.close()
                yield {**message, "body": b""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection."""
        match = scope.get("method") == "PUT" and _UPLOAD_PATH_PATTERN.fullmatch(scope["path"])
        if not match:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        content_length = request.headers.get("content-length", "")
        if not content_length.isdecimal():
            return await Response(status_code=411)(scope, receive, send)
        reservation = Counter({match["session_id"]: int(content_length)})
        self._incoming_bytes += reservation
        try:
            if self._has_capacity(match["session_id"]):
                async with aclosing(self._replay_body(receive, int(content_length))) as messages:
                    return await self._app(scope, messages.__anext__, send)
        finally:
            self._incoming_bytes -= reservation
        while (await receive()).get("more_body"):
            pass
        await Response(status_code=204)(scope, receive, send)
