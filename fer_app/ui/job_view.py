"""A visitor's jobs on the page: submission, polling, cancellation, results."""

import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from fer_app.runtime.jobs import Job
from fer_app.runtime.registry import get_registry
from fer_app.ui import widgets
from fer_app.ui.session import get_workspace
from fer_core.common.types import Progress

_POLL_INTERVAL_S = 0.5
_INLINE_WAIT_S = 0.6  # a job that ends within this time never shows a progress bar


def is_job_running(key: str) -> bool:
    """Check for jobs that `poll_jobs` has not collected.

    Parameters
    ----------
    key : str
        The jobs' key.

    Returns
    -------
    bool
        Whether any is queued, running or waiting to be collected.
    """
    return bool(get_workspace().get_jobs(key))


def cancel_job(key: str) -> None:
    """Cancel all jobs that have a key.

    Parameters
    ----------
    key : str
        The jobs' key.
    """
    workspace = get_workspace()
    for job in reversed(workspace.get_jobs(key)):
        workspace.remove_job(job)


def start_job(key: str, work: Callable[[Progress], Any], **options: Any) -> None:
    """Replace the jobs that have a key. `Workspace.submit_job` queues behind them instead.

    Parameters
    ----------
    key, work, **options
        Passed to `Workspace.submit_job`.
    """
    cancel_job(key)
    get_workspace().submit_job(key, work, **options)


def _describe_job(job: Job) -> str:
    ahead_count = get_registry().scheduler.count_jobs_ahead(job)
    status = job.step if job.started else f"Waiting. Jobs ahead of this one: {ahead_count}."
    return f"{job.title}: {status}" if job.title else status


@st.fragment(run_every=_POLL_INTERVAL_S)
def _render_progress(key: str, unfinished_count: int) -> None:
    workspace = get_workspace()
    jobs = [job for job in workspace.get_jobs(key) if not job.finished.is_set()]
    if len(jobs) != unfinished_count:
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(job.fraction_done, 1.0), widgets.escape_markdown(_describe_job(job)))
            st.button("Cancel", key=f"cancel {id(job)}", on_click=workspace.remove_job, args=(job,))


def poll_jobs(key: str) -> list[Any]:
    """Show the progress and failures of jobs, and rerun the page whenever one finishes.

    Parameters
    ----------
    key : str
        The jobs' key.

    Returns
    -------
    list
        The results of the jobs without `on_result` that succeeded since the last call. Prefer
        `on_result`: a script run can be interrupted before it stores a returned value.
    """
    workspace = get_workspace()
    jobs = workspace.get_jobs(key)
    if jobs:
        jobs[0].finished.wait(jobs[0].created_s + _INLINE_WAIT_S - time.monotonic())
    finished = [job for job in jobs if job.finished.is_set()]
    failed = [job for job in finished if job.error]
    for job in failed:
        widgets.render_error(f"{job.title}: {job.error}" if job.title else job.error)
    is_idle = len(finished) == len(jobs)
    for job in finished:
        # A failure stays on the page through the reruns that the remaining jobs cause.
        if is_idle or not job.error:
            workspace.remove_job(job)
    if not is_idle:
        _render_progress(key, len(jobs) - len(finished))
    return [job.result for job in finished if job.result is not None]
