import asyncio
from functools import partial

from cryptography.hazmat.primitives import hashes
from starlette.responses import Response

from fer_app.hosting import certificates, plain_pages
from fer_app.hosting.access import VISITOR_COOKIE, LocalAccess, NetworkAccess
from fer_app.hosting.middleware import AccessMiddleware

PASSED = 299


def create_scope(path, query="", *, scope_type="http", client="10.0.0.9", **headers):
    headers = {"host": "pi.local:8501"} | headers
    return {
        "type": scope_type,
        "method": "GET",
        "path": path,
        "query_string": query.encode(),
        "client": (client, 1),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }


def call_app(app, scope):
    messages = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        messages.append(message)

    asyncio.run(app(scope, receive, send))
    return messages


def get_status(policy, *args, **options):
    app = AccessMiddleware(Response(status_code=PASSED), policy)
    message = call_app(app, create_scope(*args, **options))[0]
    return message.get("status", message["type"])


def test_network_access_requires_current_join_code():
    policy = NetworkAccess()
    request = partial(get_status, policy)
    cookie = f"{VISITOR_COOKIE}={policy.issue_token(policy.code.lower().replace('-', ' '), 'a')}"
    assert request("/healthz") == request("/join") == 200
    assert request("/records") == request("/", cookie=cookie + "x") == 401
    assert request("/_stcore/stream", scope_type="websocket") == "websocket.close"
    assert request("/", cookie=cookie, origin="https://pi.local:8501") == PASSED
    assert request("/", cookie=cookie, origin="https://example.com") == 403
    assert [request("/join", "code=é") for _ in range(11)] == [401] * 10 + [429]
    assert request("/join", f"code={policy.code}", client="10.0.0.8") == 303
    policy.renew_code()
    assert request("/", cookie=cookie) == 401


def test_local_access_authorizes_only_loopback():
    request = partial(get_status, LocalAccess())
    assert request("/", client="127.0.0.1", host="localhost:8501") == PASSED
    assert request("/", client="127.0.0.1", host="example.com") == 403
    assert request("/", host="localhost") == request("/pupil/token", host="localhost") == 403


def test_pupil_routes_pass_over_http_only_and_set_no_cookie():
    policy = NetworkAccess()
    request = partial(get_status, policy)
    app = AccessMiddleware(Response(status_code=PASSED), policy)
    response = call_app(app, create_scope("/pupil/token"))[0]
    assert response["status"] == PASSED and b"set-cookie" not in dict(response["headers"])
    assert request("/pupil/token", scope_type="websocket") == "websocket.close"
    assert request("/pupil/token", origin="https://example.com") == 403
    assert request("/pupil") == request("/pupils/token") == 401


def test_revocation_disconnects_websocket_without_close_handshake():
    policy, client_messages, app_messages = NetworkAccess(), [], []
    cookie = f"{VISITOR_COOKIE}={policy.issue_token(policy.code, 'a')}"

    async def serve_websocket(scope, receive, send):
        await send({"type": "websocket.accept"})
        await asyncio.sleep(0)
        NetworkAccess().renew_code()
        app_messages.append(await receive())
        await send({"type": "websocket.send", "text": "late overlay"})

    async def send(message):
        client_messages.append(message)

    scope = create_scope("/overlay/a", scope_type="websocket", cookie=cookie)
    connection = AccessMiddleware(serve_websocket, policy)(scope, asyncio.Event().wait, send)
    asyncio.run(asyncio.wait_for(connection, 30))
    assert app_messages == [{"type": "websocket.disconnect", "code": 1008}]
    assert client_messages[1:] == [{"type": "websocket.close", "code": 1008}]


def test_join_page_escapes_requested_path():
    app = AccessMiddleware(Response(), NetworkAccess())
    body = call_app(app, create_scope('/"><b>'))[1]["body"]
    assert b"<b>" not in body and b"&lt;b&gt;" in body


def test_setup_page_shows_sha1_and_sha256_fingerprints():
    body = call_app(plain_pages.create_setup_app(), create_scope("/"))[1]["body"].decode()
    for algorithm in (hashes.SHA1(), hashes.SHA256()):
        assert certificates.ensure_authority()[1].fingerprint(algorithm).hex(" ").upper() in body
