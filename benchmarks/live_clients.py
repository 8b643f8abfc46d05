"""Lightweight WebRTC clients of Live: each opens the page and sends encoded video.

`benchmarks.live` runs this module in the server's network namespace, and reads its JSON lines.
"""

import argparse
import asyncio
import itertools
import json
import secrets
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, override
from urllib.parse import urlsplit

import av
import requests
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from fer_app.camera.profile import LOW_BITRATE_VIDEO

_CLOCK_RATE_HZ = 90_000


class EncodedTrack(MediaStreamTrack):
    """Loops over VP8 packets at the frame rate that the server asks for."""

    kind = "video"

    def __init__(self, packets: Sequence[bytes]) -> None:
        super().__init__()
        self._packets = itertools.cycle(packets)
        self._next_time_s = 0.0
        self.start_s: float | None = None
        self.frame_rate_hz = LOW_BITRATE_VIDEO.frame_rate_hz

    @override
    async def recv(self) -> av.Packet[Any]:
        """Return the next packet when it is due."""
        self.start_s = self.start_s or time.monotonic()
        await asyncio.sleep(self.start_s + self._next_time_s - time.monotonic())
        packet: av.Packet[Any] = av.Packet(next(self._packets))
        packet.pts = round(self._next_time_s * _CLOCK_RATE_HZ)
        packet.time_base = Fraction(1, _CLOCK_RATE_HZ)
        self._next_time_s += 1 / self.frame_rate_hz
        return packet


class _PageSession:
    """The part of Streamlit's browser protocol that Live's components need."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._values: dict[str, object] = {}
        self._page_hash = ""

    async def rerun_script(self, values: dict[str, object]) -> None:
        self._values |= values
        message = BackMsg()
        message.rerun_script.page_name = "live"
        message.rerun_script.page_script_hash = self._page_hash
        for widget_id, value in self._values.items():
            message.rerun_script.widget_states.widgets.add(
                id=widget_id, json_value=json.dumps(value)
            )
        await self._socket.send(message.SerializeToString())

    async def wait_for_component(
        self, name: str, condition: Callable[[Any], object] = bool
    ) -> tuple[str, Any]:
        while True:
            message = ForwardMsg.FromString(await self._socket.recv(decode=False))
            self._page_hash = message.navigation.page_script_hash or self._page_hash
            element = message.delta.new_element
            for component, data in (
                (element.bidi_component, element.bidi_component.json),
                (element.component_instance, element.component_instance.json_args),
            ):
                if component.component_name.endswith(name) and condition(json.loads(data)):
                    return component.id, json.loads(data)


async def _connect_viewer(
    stack: AsyncExitStack, join_url: str, authority: Path, track: EncodedTrack
) -> ClientConnection:
    joined = await asyncio.to_thread(
        requests.get, join_url, verify=str(authority), allow_redirects=False
    )
    headers = {"Cookie": joined.headers["Set-Cookie"].partition(";")[0]}
    context = ssl.create_default_context(cafile=authority)

    async def open_socket(path: str) -> ClientConnection:
        url = f"wss://{urlsplit(join_url).netloc}{path}"
        return await stack.enter_async_context(
            connect(url, ssl=context, additional_headers=headers, proxy=None, max_queue=None)
        )

    page = _PageSession(await open_socket("/_stcore/stream"))
    await page.rerun_script({})
    tab_id, nonce = await page.wait_for_component("tab")
    token = secrets.token_hex(16)
    await (await open_socket("/workspace/presence")).send(token)
    await page.rerun_script({tab_id: {"reply": {"nonce": nonce, "token": token}}})
    _, mirror_options = await page.wait_for_component("mirror")
    streamer_id, _ = await page.wait_for_component("webrtc_streamer")

    peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))
    stack.push_async_callback(peer.close)
    peer.addTransceiver(track, "sendonly")
    await peer.setLocalDescription()
    offer = {"sdp": peer.localDescription.sdp, "type": "offer"}
    await page.rerun_script({streamer_id: {"playing": False, "sdpOffer": offer}})
    _, arguments = await page.wait_for_component("webrtc_streamer", lambda a: a["sdp_answer_json"])
    results = await open_socket(mirror_options["path"])
    await peer.setRemoteDescription(
        RTCSessionDescription(**json.loads(arguments["sdp_answer_json"]))
    )
    await page.rerun_script({streamer_id: {"playing": True, "sdpOffer": ""}})
    return results


async def _receive_results(
    socket: ClientConnection, track: EncodedTrack, delays_s: list[float]
) -> None:
    async for text in socket:
        message = json.loads(text)
        track.frame_rate_hz = message.get("frameRate", track.frame_rate_hz)
        if message.get("status") == "running" and track.start_s:
            delays_s.append(time.monotonic() - track.start_s - message["time"])


async def _run_viewers(options: argparse.Namespace) -> None:
    with av.open(options.video) as container:
        packets = [bytes(packet) for packet in container.demux(video=0) if packet.size]
    delays_by_viewer: list[list[float]] = [[] for _ in range(options.count)]
    async with AsyncExitStack() as stack:
        for delays_s in delays_by_viewer:
            track = EncodedTrack(packets)
            async with asyncio.timeout(60):
                socket = await _connect_viewer(stack, options.url, options.authority, track)
            stack.callback(asyncio.create_task(_receive_results(socket, track, delays_s)).cancel)
        while True:
            await asyncio.sleep(options.interval)
            print(json.dumps(delays_by_viewer), flush=True)
            for delays_s in delays_by_viewer:
                delays_s.clear()


def main() -> None:
    """Print, for each interval, the delay in seconds of each viewer's results with a face."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="the join link")
    parser.add_argument("authority", type=Path, help="the server's CA certificate")
    parser.add_argument("video", type=Path, help="a VP8 file")
    parser.add_argument("count", type=int, help="number of viewers")
    parser.add_argument("interval", type=float, help="seconds between two lines")
    asyncio.run(_run_viewers(parser.parse_args()))


if __name__ == "__main__":
    main()
