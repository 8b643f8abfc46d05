"""A lightweight browser tab stub, which implements Streamlit's protocol against a local server."""

import asyncio
import json
import secrets
from collections.abc import Callable
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

_POLL_INTERVAL_S = 5
_WS_GOING_AWAY = 1001
_INTERRUPTED = ForwardMsg.FINISHED_EARLY_FOR_RERUN


class TabClient:
    """One tab with its own workspace.

    Parameters
    ----------
    address : str
        The host and port of a server that needs no join code.

    Attributes
    ----------
    elements : list of (str, Message)
        The type and content of each element of the latest script run.
    """

    def __init__(self, address: str) -> None:
        self.elements: list[tuple[str, Any]] = []
        self._address, self._token = address, secrets.token_hex(16)
        self._http = requests.Session()
        self._http.trust_env = False
        self._sockets: list[ClientConnection] = []
        self._session_id = self._page_name = ""

    async def _send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {
            "X-Xsrftoken": self._http.cookies.get("_streamlit_xsrf") or "",
            "X-Workspace-Token": self._token,
        }
        url = f"http://{self._address}{path}"
        return await asyncio.to_thread(self._http.request, method, url, headers=headers, **options)

    async def _run_script(self, *states: WidgetState) -> None:
        request = BackMsg()
        request.rerun_script.page_name = self._page_name
        request.rerun_script.widget_states.widgets.extend(states)
        await self._sockets[0].send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self._sockets[0].recv(decode=False))
            if message.HasField("new_session"):
                self.elements, self._session_id = [], message.new_session.initialize.session_id
            elif element_type := message.delta.new_element.WhichOneof("type"):
                self.elements.append(
                    (element_type, getattr(message.delta.new_element, element_type))
                )
            elif message.HasField("script_finished") and message.script_finished != _INTERRUPTED:
                break
        failures = self.find_elements("exception")
        failures += [alert for alert in self.find_elements("alert") if alert.format == alert.ERROR]
        if failures:
            raise RuntimeError(f"Page {self._page_name!r} shows an error: {failures[0]}")

    def find_elements(self, element_type: str) -> list[Any]:
        """List the elements of one type.

        Parameters
        ----------
        element_type : str
            A field of Streamlit's `Element` message, such as "button".

        Returns
        -------
        list of Message
            In page order.
        """
        return [element for name, element in self.elements if name == element_type]

    async def open_tab(self) -> None:
        """Connect, and attach a new workspace."""
        await self._send_request("GET", "/_stcore/health")  # sets the XSRF cookie
        for path in ("/_stcore/stream", "/workspace/presence"):
            url = f"ws://{self._address}{path}"
            self._sockets.append(
                await connect(url, proxy=None, max_size=None, max_queue=None, ping_interval=None)
            )
        await self._sockets[1].send(self._token)
        await self._run_script()
        [component] = self.find_elements("bidi_component")
        reply = {"reply": {"nonce": json.loads(component.json), "token": self._token}}
        await self._run_script(WidgetState(id=component.id, json_value=json.dumps(reply)))

    async def open_page(self, name: str) -> None:
        """Go to a page, or run it again.

        Parameters
        ----------
        name : str
            Its URL path.
        """
        self._page_name = name
        await self._run_script()

    async def click_option(self, text: str) -> None:
        """Select a pill or segment.

        Parameters
        ----------
        text : str
            Its label.
        """
        groups = self.find_elements("button_group")
        group = next(g for g in groups if any(option.content == text for option in g.options))
        state = WidgetState(id=group.id)
        state.string_array_value.data.append(text)
        await self._run_script(state)

    async def upload_file(self, name: str, content: bytes) -> None:
        """Send a file to the page's first uploader.

        Parameters
        ----------
        name : str
            The file's name.
        content : bytes
            The file.
        """
        file_id = secrets.token_hex(8)
        path = f"/_stcore/upload_file/{self._session_id}/{file_id}"
        (await self._send_request("PUT", path, files={"file": (name, content)})).raise_for_status()
        state = WidgetState(id=self.find_elements("file_uploader")[0].id)
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=file_id
        )
        await self._run_script(state)

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Run the page again until a condition holds.

        Parameters
        ----------
        condition : callable
            Inspects `elements`.
        """
        while not condition():
            await asyncio.sleep(_POLL_INTERVAL_S)
            await self._run_script()

    async def fetch_resource(self, path: str) -> bytes | None:
        """Fetch one of the workspace's resources, which does not extend its lifetime.

        Parameters
        ----------
        path : str
            The resource's name and index, such as "overlays/0".

        Returns
        -------
        bytes or None
            None if the workspace has been erased.
        """
        response = await self._send_request("GET", f"/workspace/resources/{path}")
        return response.content if response.ok else None

    async def close_tab(self) -> None:
        """Close the sockets as a browser does when the tab closes."""
        for socket in self._sockets:
            await socket.close(_WS_GOING_AWAY)

    def drop_connection(self) -> None:
        """End the sockets without a closing handshake, as a lost link does."""
        for socket in self._sockets:
            socket.transport.abort()
