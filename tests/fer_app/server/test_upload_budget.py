import asyncio
from collections import Counter

import pytest
from starlette.requests import ClientDisconnect, Request

from fer_app.server import upload_budget
from fer_app.server.upload_budget import UploadBudgetMiddleware

BODY = bytes(range(256)) * 10_000
BODY_BYTES = len(BODY)
DISCONNECT = {"type": "http.disconnect"}


@pytest.fixture(autouse=True)
def no_buffered_uploads(monkeypatch):
    monkeypatch.setattr(upload_budget, "_measure_buffered_bytes", Counter)


def create_messages(body):
    return [
        {"type": "http.request", "body": body[:1000], "more_body": True},
        {"type": "http.request", "body": body[1000:], "more_body": False},
    ]


async def send_upload(middleware, name, messages, byte_count=BODY_BYTES):
    """After its messages, the client stalls."""
    queue = asyncio.Queue()
    for message in messages:
        queue.put_nowait(message)
    scope = {
        "type": "http",
        "method": "PUT",
        "path": f"/_stcore/upload_file/{name}/file",
        "headers": [(b"content-length", str(byte_count).encode())],
    }
    await middleware(scope, queue.get, None)


def test_bodies_are_parsed_serially_despite_stalled_and_aborted_uploads():
    bodies, chunk_owners = {}, []

    async def parse_body(scope, receive, send):
        name = scope["path"].split("/")[3]
        async for chunk in Request(scope, receive).stream():
            bodies[name] = bodies.get(name, b"") + chunk
            chunk_owners.append(name)
            await asyncio.sleep(0)

    async def send_uploads():
        middleware, partial_body = UploadBudgetMiddleware(parse_body), create_messages(BODY)[:1]
        stalled = asyncio.create_task(send_upload(middleware, "stalled", partial_body))
        with pytest.raises(ClientDisconnect):
            await send_upload(middleware, "aborted", [*partial_body, DISCONNECT])
        async with asyncio.timeout(10):
            await asyncio.gather(
                send_upload(middleware, "a", create_messages(BODY)),
                send_upload(middleware, "b", create_messages(BODY[::-1])),
                send_upload(middleware, "c", create_messages(b""), 0),
            )
        stalled.cancel()

    asyncio.run(send_uploads())
    assert bodies == {"a": BODY, "b": BODY[::-1], "c": b""}
    assert chunk_owners == sorted(chunk_owners)
