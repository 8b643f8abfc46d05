"""The websocket of one camera: it sends results to the browser and receives commands.

Frames are analyzed only while it is open, so whatever closes it also ends the camera.
"""

import asyncio
import json
import math
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import ClassVar
from weakref import WeakValueDictionary

import av
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from fer_app.camera.clip import CLIP_URL, ClipReader
from fer_app.camera.scheduler import get_frame_scheduler
from fer_app.camera.session import CameraSession
from fer_core.media import gallery

_MIN_RELATIVE_INTERVAL = 0.6  # of the nominal frame interval; below 1 to allow for jitter


class CameraFeed:
    """Passes the newest frame to a session, and its result to the page that has the secret `path`.

    Attributes
    ----------
    session : CameraSession
        The state that the frames advance.
    path : str
        The websocket's secret URL path. With the query ``?clip``, the source is the shipped clip,
        and the browser sends its position as ``seek SECONDS``.
    has_used_camera : bool
        Whether a camera frame has ever arrived.
    """

    _by_secret: ClassVar[WeakValueDictionary[str, CameraFeed]] = WeakValueDictionary()

    def __init__(self) -> None:
        secret = secrets.token_urlsafe()
        self._by_secret[secret] = self
        self.path = f"/overlay/{secret}"
        self.session = CameraSession()
        self.has_used_camera = False
        self._frame_time_s = -math.inf
        self._connection_lock = asyncio.Lock()
        self._sender: asyncio.Task[None] | None = None
        self._clip_reader: ClipReader | None = None
        self._pending: tuple[Callable[[], str], float] | None = None
        self._has_pending = asyncio.Event()
        self._running: Future[str] | None = None

    def submit_frame(self, frame: av.VideoFrame) -> None:
        """Queue a camera frame in place of any that is waiting. Call from the event loop.

        Parameters
        ----------
        frame : av.VideoFrame
            A decoded frame. It is dropped unconverted if no browser is listening, or if the
            browser ignores the profile's frame rate.
        """
        time_s = frame.time or 0.0
        interval = abs(time_s - self._frame_time_s) * self.session.video_profile.frame_rate_hz
        if self._sender and not self._clip_reader and interval >= _MIN_RELATIVE_INTERVAL:
            self.has_used_camera, self._frame_time_s = True, time_s
            self._submit_job(partial(self._analyze_camera_frame, frame))

    def close_connection(self) -> None:
        """Disconnect the browser, and refuse new connections. Call from any thread."""
        self._by_secret.pop(self.path.rpartition("/")[2], None)
        if sender := self._sender:
            sender.get_loop().call_soon_threadsafe(sender.cancel)

    def _submit_job(self, job: Callable[[], str]) -> None:
        self._pending = job, time.monotonic()
        self._has_pending.set()

    def _analyze_camera_frame(self, frame: av.VideoFrame) -> str:
        if not self.session.slot.acquire_lease():
            return json.dumps({"status": "waiting"})
        return self.session.process_frame(frame, frame.time or 0.0)

    def _analyze_clip_frame(self, reader: ClipReader, position_s: float) -> str:
        return self.session.process_frame(reader.read_frame(position_s), time.monotonic())

    async def _send_results(self, socket: WebSocket) -> None:
        scheduler, sent_rate_hz = get_frame_scheduler(), 0
        with suppress(WebSocketDisconnect):
            while await self._has_pending.wait():
                self._has_pending.clear()
                assert self._pending is not None
                (job, arrival_s), self._pending = self._pending, None
                self._running = scheduler.executor.submit(job)
                result = await asyncio.wrap_future(self._running)
                now_s = time.monotonic()
                scheduler.record_latency(now_s - arrival_s, now_s)
                await socket.send_text(result)
                rate_hz = round(self.session.video_profile.frame_rate_hz * scheduler.rate_factor)
                if rate_hz != sent_rate_hz:
                    sent_rate_hz = rate_hz
                    await socket.send_json({"frameRate": rate_hz})

    async def _receive_commands(self, socket: WebSocket) -> None:
        async for command in socket.iter_text():
            name, _, argument = command.partition(" ")
            if name == "seek" and (reader := self._clip_reader):
                with suppress(ValueError):
                    self._submit_job(partial(self._analyze_clip_frame, reader, float(argument)))
            else:
                await asyncio.to_thread(self.session.handle_command, command)

    def _end_stream(self) -> None:
        if self._running:
            wait([self._running])
        self.session.end_stream()

    async def _run_connection(self, socket: WebSocket) -> None:
        if "clip" in socket.query_params:
            self._clip_reader = ClipReader(gallery.CLIP_PATH)
            await asyncio.to_thread(self.session.clear_neutral)
        self._sender = asyncio.create_task(self._send_results(socket))
        tasks = [self._sender, asyncio.create_task(self._receive_commands(socket))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(asyncio.CancelledError):
                done.pop().result()  # the server logs an exception, and closes the socket
        finally:
            for task in tasks:
                task.cancel()
            self._sender = self._clip_reader = self._pending = None
            self._has_pending.clear()
            await asyncio.to_thread(self._end_stream)

    @classmethod
    async def serve_socket(cls, socket: WebSocket) -> None:
        """Serve a browser until it disconnects, or until a newer connection replaces it.

        Parameters
        ----------
        socket : WebSocket
            A connection to the `path` of a feed. Any other path is refused.
        """
        feed = cls._by_secret.get(socket.path_params["secret"])
        if feed is None:
            return await socket.close(WS_1008_POLICY_VIOLATION)
        await socket.accept()
        if feed._sender:
            feed._sender.cancel()
        async with feed._connection_lock:
            await feed._run_connection(socket)


async def _serve_clip(_: Request) -> FileResponse:
    return FileResponse(gallery.CLIP_PATH)


ROUTES = [
    WebSocketRoute("/overlay/{secret}", CameraFeed.serve_socket),
    Route(CLIP_URL, _serve_clip),
]
