import gc
import threading
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from fer_app.runtime import routes
from fer_app.runtime import workspace as workspace_module
from fer_app.runtime.memory import Budget, BudgetExceeded, compute_budget, measure_bytes
from fer_app.runtime.registry import WorkspaceRegistry

TOKEN, OTHER_TOKEN = "a" * 32, "b" * 32


@dataclass
class State:
    arrays: list = field(default_factory=list)
    is_closed: bool = False

    def close(self):
        self.is_closed = True


class Clock:
    time_s = 0

    def __call__(self):
        return self.time_s


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def registry(clock, monkeypatch):
    registry = WorkspaceRegistry(Budget(100_000, 150_000), clock)
    monkeypatch.setattr(routes, "get_registry", lambda: registry)
    yield registry
    registry.shut_down()


@pytest.fixture
def client(registry):
    return TestClient(Starlette(routes=routes.ROUTES))


def run_until_cancelled(progress):
    while not threading.Event().wait(0.005):
        progress(0, "Running")


@pytest.mark.parametrize(("close_code", "timeout_s"), [(1001, 120), (4000, 120), (1006, 900)])
def test_workspace_expires_by_close_code(registry, client, clock, close_code, timeout_s):
    workspace = registry.open_workspace(TOKEN, "session")
    state = workspace.get_state(State)
    jobs = [workspace.submit_job("job", run_until_cancelled) for _ in range(2)]
    with client.websocket_connect("/workspace/presence") as socket:
        socket.send_text(TOKEN)
        socket.send_text("")
        assert socket.receive_text() == ""
        clock.time_s = 1000
        assert registry.erase_expired() == []
        socket.close(close_code)
    clock.time_s += timeout_s - 1
    assert registry.erase_expired() == [] and not state.is_closed
    clock.time_s += 1
    assert registry.erase_expired() == ["session"] and state.is_closed
    assert all(job.finished.wait(10) for job in jobs)
    reference = weakref.ref(state)
    del state
    gc.collect()
    assert reference() is None and registry.measure_usage().workspace_count == 0


def test_reload_keeps_workspace_despite_late_disconnect(registry, clock):
    workspace = registry.open_workspace(TOKEN, "old")
    registry.add_connection(TOKEN, old_connection := object())
    registry.add_connection(TOKEN, object())
    assert registry.open_workspace(TOKEN, "new") is workspace
    registry.remove_connection(TOKEN, old_connection, is_tab_closed=True)
    clock.time_s = 10**6
    assert registry.erase_expired() == ["old"] and registry.find_workspace(TOKEN) is workspace


def test_resource_is_served_only_with_its_tabs_token(registry, client):
    registry.open_workspace(TOKEN, "one").resource_providers["video"] = {7: b"mp4"}.get
    registry.open_workspace(OTHER_TOKEN, "two")

    def fetch_resource(token):
        return client.get("/workspace/resources/video/7", headers={"X-Workspace-Token": token})

    assert (fetch_resource(TOKEN).content, fetch_resource(TOKEN).headers["Cache-Control"]) == (
        b"mp4",
        "no-store",
    )
    assert fetch_resource(OTHER_TOKEN).status_code == fetch_resource("").status_code == 404
    registry.find_workspace(TOKEN).erase_contents()
    assert fetch_resource(TOKEN).status_code == 404


def test_budgets_refuse_new_work_and_count_reservations(registry):
    first, second = registry.open_workspace(TOKEN, "1"), registry.open_workspace(OTHER_TOKEN, "2")
    first.get_state(State).arrays.append(np.zeros(50_000, np.uint8))
    job = first.submit_job("job", run_until_cancelled, reserved_bytes=40_000)
    assert "your tab already holds" in first.submit_job("job", print, reserved_bytes=20_000).error
    with pytest.raises(BudgetExceeded, match="server's memory is full"):
        second.require_capacity(70_000)
    first.remove_job(job)
    assert 50_000 < registry.measure_usage().used_bytes < 55_000
    second.require_capacity(70_000)


def test_undo_expires(registry, monkeypatch):
    workspace, restored = registry.open_workspace(TOKEN, "1"), []
    monkeypatch.setattr(workspace_module, "UNDO_TIMEOUT_S", 0)
    workspace.offer_undo("key", "Removed.", lambda: restored.append(1))
    workspace.apply_undo("key")
    assert restored == [] and workspace.get_undo_action("key") is None


def test_measure_bytes_counts_shared_array_once():
    array = np.zeros(10_000, np.uint8)
    assert 30_000 < measure_bytes({"a": State([array, array]), "b": (bytes(20_000),)}) < 31_000


@pytest.mark.parametrize(
    ("memory_gb", "expected_mb"), [(2, (150, 400)), (4, (266, 800)), (32, (1000, 6400))]
)
def test_compute_budget_follows_memory(memory_gb, expected_mb):
    assert tuple(limit // 10**6 for limit in compute_budget(memory_gb * 10**9)) == expected_mb
