"""Background jobs, and the scheduler that shares the worker threads between visitors."""

import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from threadpoolctl import threadpool_limits

from fer_core.common.errors import Cancelled, MienError
from fer_core.common.types import Progress

_WORKER_COUNT = 3
_MAX_LONG_JOB_COUNT = _WORKER_COUNT - 1
_WORKER_NICENESS = 5


@dataclass(eq=False)
class Job:
    """One call of a function on a worker thread.

    Attributes
    ----------
    work : callable or None
        Receives a `Progress` callback, which raises `Cancelled` after cancellation. None once the
        job has finished, so that its inputs are freed.
    owner : object
        Identifies the visitor to the scheduler.
    key : str
        Groups the jobs that one part of a page shows.
    title : str
        Shown beside the progress bar.
    on_result : callable or None
        Receives the return value of `work` on the worker thread, unless the job was cancelled.
        Without it, the value is stored in `result`.
    reserved_bytes : int
        Counted against the memory budget until the job finishes.
    long_running : bool
        Whether the job may take more than a few seconds. Such jobs never fill all workers.
    error : str
        The message for the user if the job failed.
    """

    work: Callable[[Progress], Any] | None
    owner: object = None
    key: str = ""
    title: str = ""
    on_result: Callable[[Any], object] | None = None
    reserved_bytes: int = 0
    long_running: bool = False
    fraction_done: float = 0.0
    step: str = ""
    started: bool = False
    cancelled: bool = False
    result: Any = None
    error: str = ""
    created_s: float = field(default_factory=time.monotonic)
    finished: threading.Event = field(default_factory=threading.Event)

    def _report_progress(self, fraction_done: float, step: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction_done, self.step, self.started = fraction_done, step, True

    def run_work(self) -> None:
        """Call `work` on this thread and record its outcome. A cancelled job only finishes."""
        try:
            self._report_progress(0, "Starting")
            assert self.work is not None
            threadpool_limits(1)  # under load, BLAS threads mostly wait for each other
            result = self.work(self._report_progress)
            self._report_progress(1, "Done")
            if self.on_result:
                self.on_result(result)
            else:
                self.result = result
        except Cancelled:
            pass
        except MienError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The server ran out of memory. Try less data."
        except Exception as error:
            log_without_data(error)
            self.error = f"Something went wrong ({type(error).__name__}). Your data is kept."
        finally:
            self.work = self.on_result = None
            self.reserved_bytes = 0
            self.finished.set()


def log_without_data(error: Exception) -> None:
    """Log an exception's type and traceback, but not its message, which may quote user data.

    Parameters
    ----------
    error : Exception
        The caught exception.
    """
    trace = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("mien").error("%s\n%s", type(error).__name__, trace)


def _lower_thread_priority() -> None:
    if sys.platform == "linux":  # niceness is per thread there, and child threads inherit it
        os.nice(_WORKER_NICENESS)


class JobScheduler:
    """Runs jobs round-robin between owners, with one worker reserved for short jobs.

    An owner runs at most one short and one long job at a time, each kind in submission order.
    Worker threads start with the first job.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queued: list[Job] = []
        self._running: list[Job] = []
        self._executor = ThreadPoolExecutor(_WORKER_COUNT, "mien-jobs", _lower_thread_priority)

    @property
    def job_count(self) -> int:
        """The number of queued and running jobs."""
        with self._lock:
            return len(self._queued) + len(self._running)

    def submit_job(self, job: Job) -> None:
        """Queue a job, and start it if a worker is available.

        Parameters
        ----------
        job : Job
            A job that has not run.
        """
        with self._lock:
            self._queued.append(job)
            self._start_jobs()

    def cancel_job(self, job: Job) -> None:
        """Finish a queued job now, or stop a running one at its next progress report.

        Parameters
        ----------
        job : Job
            A submitted job, in any state.
        """
        with self._lock:
            job.cancelled = True
            if job in self._queued:
                self._queued.remove(job)
                job.run_work()

    def count_jobs_ahead(self, job: Job) -> int:
        """Count the unfinished jobs of the same kind that precede a job.

        Parameters
        ----------
        job : Job
            A submitted job.

        Returns
        -------
        int
            0 unless `job` is queued.
        """
        with self._lock:
            if job not in self._queued:
                return 0
            preceding = self._running + self._queued[: self._queued.index(job)]
        return sum(other.long_running == job.long_running for other in preceding)

    def shut_down(self) -> None:
        """Cancel every job. Interpreter exit joins the worker threads."""
        for job in [*self._queued, *self._running]:
            self.cancel_job(job)
        self._executor.shutdown(wait=False)

    def _can_start(self, job: Job) -> bool:
        same_kind = [other for other in self._running if other.long_running == job.long_running]
        return (
            len(self._running) < _WORKER_COUNT
            and not (job.long_running and len(same_kind) >= _MAX_LONG_JOB_COUNT)
            and all(other.owner is not job.owner for other in same_kind)
        )

    def _start_jobs(self) -> None:
        while job := next(filter(self._can_start, self._queued), None):
            self._queued.remove(job)
            self._running.append(job)
            self._executor.submit(self._run_job, job)

    def _run_job(self, job: Job) -> None:
        try:
            job.run_work()
        finally:
            with self._lock:
                self._running.remove(job)
                # The stable sort moves this owner's jobs behind all others.
                self._queued.sort(key=lambda queued: queued.owner is job.owner)
                self._start_jobs()
