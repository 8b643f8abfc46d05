"""The pupil's screen over plain HTTP.

A lesson token authorizes only these routes. They set no cookie and never call Streamlit, whose
one websocket serves every page. Each request checks the token.
"""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable

import numpy as np
from PIL import Image
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from fer_app.camera.profile import STANDARD_VIDEO
from fer_app.camera.scheduler import get_frame_scheduler
from fer_app.runtime.templates import render_template
from fer_app.views.lessons.grant import CONNECTION_TIMEOUT_S, GrantRevokedError, PupilGrant
from fer_app.views.lessons.lesson import get_lesson_registry
from fer_app.views.lessons.pupil_screen import REST, describe_screen
from fer_app.views.practice.face_images import get_face_image
from fer_core.analysis.practice_targets import get_available_targets
from fer_core.common.errors import MienError
from fer_core.common.types import Array
from fer_core.drawing import palette
from fer_core.drawing.symbols import draw_symbol

MAX_FRAME_BYTES = 500_000
_NO_STORE = {"Cache-Control": "no-store"}
_PRIVATE_CACHE = {"Cache-Control": "private, max-age=3600"}
_idle_timers: dict[PupilGrant, asyncio.TimerHandle] = {}


def get_pupil_path(grant: PupilGrant) -> str:
    """Return the URL path that a pupil's QR code opens.

    Parameters
    ----------
    grant : PupilGrant
        The pupil's grant.

    Returns
    -------
    str
        An absolute path that contains the token.
    """
    return f"/pupil/{grant.token}/"


def _render_page(*, is_ended: bool) -> Response:
    page = render_template(
        "views/lessons/templates/pupil.html",
        is_ended=is_ended,
        max_side_px=STANDARD_VIDEO.max_side_px,
        palette=palette,
    )
    return HTMLResponse(page, 410 if is_ended else 200, _NO_STORE)


def _require_grant(
    handler: Callable[[Request, PupilGrant], Awaitable[Response]],
) -> Callable[[Request], Awaitable[Response]]:
    async def handle_request(request: Request) -> Response:
        if (grant := get_lesson_registry().find_grant(request.path_params["token"])) is None:
            return _render_page(is_ended=True)
        try:
            return await handler(request, grant)
        except GrantRevokedError:
            return _render_page(is_ended=True)
        except MienError as error:
            return JSONResponse({"error": str(error)}, 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return handle_request


async def _serve_page(request: Request, grant: PupilGrant) -> Response:
    return _render_page(is_ended=False)


async def _serve_image(request: Request, grant: PupilGrant) -> Response:
    kind, name = request.path_params["kind"], request.path_params["target"]
    if kind not in ("face", "symbol") or name not in (REST, *get_available_targets()):
        return Response(status_code=404)
    target = None if name == REST else name
    if kind == "symbol":
        symbol = draw_symbol(target, request.query_params.get("part"))
        return Response(symbol, headers=_PRIVATE_CACHE, media_type="image/svg+xml")
    path, media_type = get_face_image(target, animated="still" not in request.query_params)
    return FileResponse(path, headers=_PRIVATE_CACHE, media_type=media_type)


async def _connect_device(request: Request, grant: PupilGrant) -> Response:
    return JSONResponse({"connection": await asyncio.to_thread(grant.connect_device)})


def _decode_frame(content: bytes) -> Array:
    try:
        with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
            if max(image.size) > STANDARD_VIDEO.max_side_px:
                raise MienError(f"A frame may have at most {STANDARD_VIDEO.max_side_px} px a side.")
            return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise MienError("The frame is not a JPEG image.") from error


def _advance_round(
    grant: PupilGrant, content: bytes, time_s: float, command: str | None
) -> dict[str, object]:
    grant.process_image(_decode_frame(content), time_s)
    if command == "same_person":
        grant.confirm_same_person()
    elif command == "restart":
        grant.restart_round()
    return describe_screen(grant)


async def _receive_frame(request: Request, grant: PupilGrant) -> Response:
    if not grant.connection_id or request.query_params.get("connection") != grant.connection_id:
        return JSONResponse({"error": "This code is now open on another screen."}, 409)
    content = b""
    async for chunk in request.stream():
        if len(content := content + chunk) > MAX_FRAME_BYTES:
            return JSONResponse({"error": f"The frame is over {MAX_FRAME_BYTES} bytes."}, 413)
    loop, scheduler, arrival_s = asyncio.get_running_loop(), get_frame_scheduler(), time.monotonic()
    if timer := _idle_timers.get(grant):
        timer.cancel()
    command = request.query_params.get("command")
    try:
        screen = await loop.run_in_executor(
            scheduler.executor, _advance_round, grant, content, arrival_s, command
        )
    finally:
        _idle_timers[grant] = loop.call_later(CONNECTION_TIMEOUT_S, _release_idle_camera, grant)
    scheduler.record_latency(time.monotonic() - arrival_s, time.monotonic())
    interval_ms = 1000 / (STANDARD_VIDEO.frame_rate_hz * scheduler.rate_factor)
    return JSONResponse(
        screen | {"intervalMs": interval_ms}, background=BackgroundTask(grant.measure_sides)
    )


def _release_idle_camera(grant: PupilGrant) -> None:
    _idle_timers.pop(grant, None)
    asyncio.get_running_loop().run_in_executor(None, grant.release_camera)


# A mount handles every path below it, so no request is routed to Streamlit.
ROUTES = [
    Mount(
        "/pupil",
        routes=[
            Route("/{token}/", _require_grant(_serve_page)),
            Route("/{token}/connect", _require_grant(_connect_device), methods=["POST"]),
            Route("/{token}/frame", _require_grant(_receive_frame), methods=["POST"]),
            Route("/{token}/{kind}/{target}", _require_grant(_serve_image)),
        ],
    )
]
