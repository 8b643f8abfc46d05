"""The state of one browser tab."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from fer_app.runtime.jobs import Job, JobScheduler, log_without_data
from fer_app.runtime.memory import Budget, BudgetExceeded, measure_bytes
from fer_core.common.errors import MienError
from fer_core.common.types import Progress

UNDO_TIMEOUT_S = 30
MAX_JOB_COUNT = 24


class SharedResources(Protocol):
    """What all workspaces of a server share."""

    scheduler: JobScheduler
    budget: Budget

    def measure_used_bytes(self) -> int:
        """Return the total size of all workspaces."""


class UndoAction(NamedTuple):
    """How to revert a destructive action, until `deadline` on the `time.monotonic` clock."""

    message: str
    restore: Callable[[], object]
    deadline: float


class Workspace:
    """One tab's uploads, results, choices and jobs, with one typed state object per feature.

    A state object is measured by `measure_bytes`. If it has a `close` method, erasure calls it.

    Parameters
    ----------
    resources : SharedResources
        The server's scheduler and memory budget.

    Attributes
    ----------
    used_bytes : int
        The result of the latest `measure_size`.
    resource_providers : dict of str to callable
        Data that only this tab's script can fetch, at `/workspace/resources/NAME/INDEX`. A provider
        maps the index to the content, or to None if there is none. It runs on a server thread.
    """

    def __init__(self, resources: SharedResources) -> None:
        self._resources = resources
        self._lock = threading.RLock()
        self._states: dict[type, Any] = {}
        self._jobs: list[Job] = []
        self._undo_actions: dict[str, UndoAction] = {}
        self._owner_id = object()
        self.used_bytes = 0
        self.resource_providers: dict[str, Callable[[int], bytes | None]] = {}

    def get_state[State](self, state_type: type[State]) -> State:
        """Return this workspace's instance of a state class, creating it on first use.

        Parameters
        ----------
        state_type : type
            A class whose constructor takes no arguments, usually a dataclass.

        Returns
        -------
        State
            The same instance on every call, until `erase_contents`.
        """
        with self._lock:
            if state_type not in self._states:
                self._states[state_type] = state_type()
            return self._states[state_type]

    def measure_size(self) -> int:
        """Update and return `used_bytes`: states, undo data, job results and reservations."""
        jobs = self.get_jobs()
        roots = [self._states, self._undo_actions, [job.result for job in jobs]]
        self.used_bytes = measure_bytes(roots) + sum(job.reserved_bytes for job in jobs)
        return self.used_bytes

    def require_capacity(self, byte_count: int) -> None:
        """Check that new work fits in the budgets. Safe to call from a job.

        Parameters
        ----------
        byte_count : int
            The estimated size of what is about to be stored.

        Raises
        ------
        BudgetExceeded
            If this workspace or the server would exceed its budget.
        """
        budget, used_bytes = self._resources.budget, self.measure_size()
        if used_bytes + byte_count > budget.workspace_bytes:
            raise BudgetExceeded(
                f"This needs {byte_count / 1e6:.0f} MB, and your tab already holds "
                f"{used_bytes / 1e6:.0f} MB of its {budget.workspace_bytes / 1e6:.0f} MB. Your "
                "work is kept. Remove something that you no longer need, or add less at once."
            )
        if self._resources.measure_used_bytes() + byte_count > budget.server_bytes:
            raise BudgetExceeded(
                "The server's memory is full. Your work is kept. Remove something that you no "
                "longer need, or try again when others have finished."
            )

    def submit_job(
        self,
        key: str,
        work: Callable[[Progress], Any],
        *,
        title: str = "",
        on_result: Callable[[Any], object] | None = None,
        reserved_bytes: int = 0,
        long_running: bool = False,
    ) -> Job:
        """Queue a job behind this workspace's earlier ones.

        Parameters
        ----------
        key, work, title, on_result, reserved_bytes, long_running
            See `Job`.

        Returns
        -------
        Job
            The job. If it exceeds a budget or `MAX_JOB_COUNT`, it has finished with an `error`.
        """
        job = Job(work, self._owner_id, key, title, on_result, reserved_bytes, long_running)
        try:
            if sum(not other.finished.is_set() for other in self.get_jobs()) >= MAX_JOB_COUNT:
                raise MienError(f"You have {MAX_JOB_COUNT} jobs waiting. Let some finish first.")
            self.require_capacity(reserved_bytes)
        except MienError as error:
            job = Job(None, key=key, title=title, error=str(error))
            job.finished.set()
        else:
            self._resources.scheduler.submit_job(job)
        with self._lock:
            self._jobs.append(job)
            self.used_bytes += job.reserved_bytes
        return job

    def get_jobs(self, key: str | None = None) -> list[Job]:
        """List the jobs that have not been removed, in submission order.

        Parameters
        ----------
        key : str, optional
            Only the jobs with this key.

        Returns
        -------
        list of Job
            Queued, running and finished jobs.
        """
        with self._lock:
            return [job for job in self._jobs if key in (None, job.key)]

    def remove_job(self, job: Job) -> None:
        """Remove a job from this workspace, and cancel it if it has not finished.

        Parameters
        ----------
        job : Job
            One of `get_jobs`. Removing it again has no effect.
        """
        self._resources.scheduler.cancel_job(job)
        with self._lock:
            self._jobs = [other for other in self._jobs if other is not job]

    def offer_undo(self, key: str, message: str, restore: Callable[[], object]) -> None:
        """Store the callback that reverts a destructive action for `UNDO_TIMEOUT_S`.

        Parameters
        ----------
        key : str
            Names the notice that shows the offer. A later offer with this key replaces it.
        message : str
            Plain text that names what was removed.
        restore : callable
            Reverts the action. The arguments of a `functools.partial` count against the budget.
        """
        self._undo_actions[key] = UndoAction(message, restore, time.monotonic() + UNDO_TIMEOUT_S)

    def get_undo_action(self, key: str) -> UndoAction | None:
        """Return the current undo offer.

        Parameters
        ----------
        key : str
            As passed to `offer_undo`.

        Returns
        -------
        UndoAction or None
            None if there is no offer, or it has expired.
        """
        self.expire_undo_actions()
        return self._undo_actions.get(key)

    def apply_undo(self, key: str) -> None:
        """Revert the offered action, at most once.

        Parameters
        ----------
        key : str
            As passed to `offer_undo`.
        """
        self.expire_undo_actions()
        if action := self._undo_actions.pop(key, None):
            action.restore()

    def expire_undo_actions(self) -> None:
        """Release the data of undo offers that are past their deadline."""
        with self._lock:
            for key, action in list(self._undo_actions.items()):
                if action.deadline <= time.monotonic():
                    del self._undo_actions[key]

    def erase_contents(self) -> None:
        """Cancel all jobs and close and drop all state. The workspace can be used again."""
        for job in self.get_jobs():
            self.remove_job(job)
        with self._lock:
            states, self._states, self._undo_actions = self._states, {}, {}
            self.used_bytes, self.resource_providers = 0, {}
        for state in states.values():
            try:
                if hasattr(state, "close"):
                    state.close()
            except Exception as error:  # the remaining states must still be closed
                log_without_data(error)
