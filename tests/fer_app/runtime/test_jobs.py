import threading

import pytest

from fer_app.runtime.jobs import Job, JobScheduler

TIMEOUT_S = 10


@pytest.fixture
def scheduler():
    scheduler = JobScheduler()
    yield scheduler
    scheduler.shut_down()


def submit_blocking_job(scheduler, owner, **options):
    release = threading.Event()

    def run_work(progress):
        while not release.wait(0.005):
            progress(0.5, "Waiting")
        return "released"

    scheduler.submit_job(job := Job(run_work, owner, **options))
    return job, release


def test_scheduler_runs_one_owners_jobs_in_order_and_skips_cancelled(scheduler):
    first, release = submit_blocking_job(scheduler, "a")
    second, third = Job(lambda _: "two", "a"), Job(lambda _: 1 / 0, "a")
    scheduler.submit_job(second)
    scheduler.submit_job(third)
    assert [scheduler.count_jobs_ahead(job) for job in (first, second, third)] == [0, 1, 2]
    scheduler.cancel_job(second)
    assert second.finished.is_set() and second.work is None
    release.set()
    assert third.finished.wait(TIMEOUT_S)
    assert (first.result, second.result) == ("released", None)
    assert "ZeroDivisionError" in third.error


def test_scheduler_runs_short_job_while_long_jobs_are_queued(scheduler):
    long_jobs = [submit_blocking_job(scheduler, owner, long_running=True)[0] for owner in "abcde"]
    scheduler.submit_job(short_job := Job(lambda _: "done", "a"))
    assert short_job.finished.wait(TIMEOUT_S)
    assert not any(job.finished.is_set() for job in long_jobs)


def test_scheduler_alternates_between_owners(scheduler):
    submit_blocking_job(scheduler, "x", long_running=True)
    _, release = submit_blocking_job(scheduler, "a", long_running=True)
    order = []
    jobs = [Job(lambda _, o=o: o, o, on_result=order.append, long_running=True) for o in "aabb"]
    for job in jobs:
        scheduler.submit_job(job)
    release.set()
    assert all(job.finished.wait(TIMEOUT_S) for job in jobs)
    assert order == list("baba")


def test_shutdown_cancels_running_jobs(scheduler):
    job, _ = submit_blocking_job(scheduler, "a")
    scheduler.shut_down()
    assert job.finished.wait(TIMEOUT_S) and job.result is None
