"""All workspaces of a server, and their lifetimes."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from fer_app.runtime.jobs import JobScheduler
from fer_app.runtime.memory import Budget, compute_budget
from fer_app.runtime.workspace import Workspace

CLOSED_TAB_TIMEOUT_S = 2 * 60
LOST_CONNECTION_TIMEOUT_S = 15 * 60


class Usage(NamedTuple):
    """The resource usage of a server's workspaces."""

    workspace_count: int
    used_bytes: int
    budget_bytes: int
    job_count: int


@dataclass
class _Tab:
    """`deadline` applies only while the tab has no `connection`."""

    workspace: Workspace
    deadline: float
    connection: object = None
    is_closed: bool = False
    session_id: str | None = None


class WorkspaceRegistry:
    """Owns the workspaces, the job scheduler and the memory budget.

    A browser tab is identified by a random token that only the tab stores.

    Parameters
    ----------
    budget : Budget, optional
        Defaults to the limits for this machine.
    clock : callable, default=time.monotonic
        Returns the time in seconds.

    Attributes
    ----------
    is_serving : bool
        Whether the application lifespan is running. Otherwise there are no browsers, and nothing
        calls `erase_expired`.
    """

    def __init__(
        self, budget: Budget | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.budget = budget or compute_budget()
        self.scheduler = JobScheduler()
        self.is_serving = False
        self._clock = clock
        self._lock = threading.Lock()
        self._tabs: dict[str, _Tab] = {}
        self._stale_session_ids: list[str] = []

    def _ensure_tab(self, token: str) -> _Tab:
        if token not in self._tabs:
            self._tabs[token] = _Tab(Workspace(self), self._clock() + LOST_CONNECTION_TIMEOUT_S)
        return self._tabs[token]

    def open_workspace(self, token: str, session_id: str) -> Workspace:
        """Return a tab's workspace for a script run, creating it on first use.

        Parameters
        ----------
        token : str
            The tab's token.
        session_id : str
            The Streamlit session of the run. The tab's previous session becomes stale.

        Returns
        -------
        Workspace
            The same workspace for the same token, until it expires.
        """
        with self._lock:
            tab = self._ensure_tab(token)
            if tab.session_id != session_id:
                self._stale_session_ids += filter(None, [tab.session_id])
                tab.session_id, tab.is_closed = session_id, False
            if not tab.is_closed:
                tab.deadline = self._clock() + LOST_CONNECTION_TIMEOUT_S
            return tab.workspace

    def find_workspace(self, token: str) -> Workspace | None:
        """Look up a workspace without creating it or extending its lifetime.

        Parameters
        ----------
        token : str
            The tab's token.

        Returns
        -------
        Workspace or None
            None if the token is unknown.
        """
        tab = self._tabs.get(token)
        return tab.workspace if tab else None

    def add_connection(self, token: str, connection: object) -> None:
        """Record that a tab is open. Its workspace does not expire until `remove_connection`.

        Parameters
        ----------
        token : str
            The tab's token.
        connection : object
            Identifies the connection. It replaces the tab's previous one.
        """
        with self._lock:
            tab = self._ensure_tab(token)
            tab.connection, tab.is_closed = connection, False

    def remove_connection(self, token: str, connection: object, *, is_tab_closed: bool) -> None:
        """Start the timeout of a tab's workspace, unless the tab has a newer connection.

        Parameters
        ----------
        token, connection
            As passed to `add_connection`.
        is_tab_closed : bool
            Whether the browser closed the connection. False if it was lost.
        """
        with self._lock:
            if (tab := self._tabs.get(token)) and tab.connection is connection:
                timeout_s = CLOSED_TAB_TIMEOUT_S if is_tab_closed else LOST_CONNECTION_TIMEOUT_S
                tab.connection, tab.is_closed = None, is_tab_closed
                tab.deadline = self._clock() + timeout_s

    def erase_expired(self) -> list[str]:
        """Erase the workspaces and undo offers that are past their deadlines.

        Returns
        -------
        list of str
            The Streamlit sessions that have become stale since the last call.
        """
        with self._lock:
            expired = [
                self._tabs.pop(token)
                for token, tab in list(self._tabs.items())
                if tab.connection is None and tab.deadline <= self._clock()
            ]
            session_ids, self._stale_session_ids = self._stale_session_ids, []
        for tab in expired:
            tab.workspace.erase_contents()
        for workspace in self._list_workspaces():
            workspace.expire_undo_actions()
        return session_ids + [tab.session_id for tab in expired if tab.session_id]

    def _list_workspaces(self) -> list[Workspace]:
        with self._lock:
            return [tab.workspace for tab in self._tabs.values()]

    def measure_used_bytes(self) -> int:
        """Return the total size of all workspaces, each as last measured."""
        return sum(workspace.used_bytes for workspace in self._list_workspaces())

    def measure_usage(self) -> Usage:
        """Measure every workspace. Return their number and size, and the unfinished job count."""
        sizes = [workspace.measure_size() for workspace in self._list_workspaces()]
        return Usage(len(sizes), sum(sizes), self.budget.server_bytes, self.scheduler.job_count)

    def shut_down(self) -> None:
        """Erase every workspace and stop the scheduler."""
        for workspace in self._list_workspaces():
            workspace.erase_contents()
        self.scheduler.shut_down()


@cache
def get_registry() -> WorkspaceRegistry:
    """Return this process's registry. The application lifespan shuts it down."""
    return WorkspaceRegistry()
