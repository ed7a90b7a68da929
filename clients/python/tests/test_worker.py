"""Tests of the worker."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from dueline import Dueline, NotFound, RetryAfter, Worker
from dueline.models import Leased


def test_results_and_every_sort_of_failure_are_reported(dueline: Dueline, queue: str) -> None:
    dueline.put(f"/queues/{queue}", {"max_attempts": 2, "backoff": "1h"})
    ids = dueline.enqueue_all(queue, [{"payload": name} for name in ("good", "raises", "later", "no json", "huge")])

    def handle(request: Leased) -> object:
        worker.stop()
        if request["payload"] == "later":
            raise RetryAfter(86_400, "closed")
        return {"good": [1], "no json": {1}, "huge": "x" * 2**20}[request["payload"]]

    worker = Worker(dueline, queue, handle)
    worker.run()

    good, *failed = (dueline.get(f"/queues/{queue}/requests/{id}") for id in ids)
    assert good["result"] == [1]
    for request, cause in zip(failed, ("KeyError", "closed", "JSON serializable", "1 MiB"), strict=True):
        assert cause in request["errors"][0]["error"]
    later = failed[1]
    assert datetime.fromisoformat(later["due_at"]) - datetime.fromisoformat(later["errors"][0]["at"]) == timedelta(days=1)


def test_a_stopping_worker_keeps_its_lease_until_its_work_is_done_and_takes_no_more(dueline: Dueline, queue: str) -> None:
    slow, waiting = dueline.enqueue_all(queue, [{"payload": "slow"}, {"payload": "waiting"}])
    started, may_end = threading.Event(), threading.Event()

    def handle(_: Leased) -> None:
        started.set()
        may_end.wait(60)

    worker = Worker(dueline, queue, handle, concurrency=1)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(worker.run)
        started.wait(60)
        worker.stop()
        # This waits for twice the length of the lease.
        dueline.get("/events", after="latest", wait="4s")
        may_end.set()
        running.result()

    assert dueline.get(f"/queues/{queue}/requests/{slow}")["state"] == "processed"
    assert dueline.get(f"/queues/{queue}/requests/{waiting}")["attempts"] == 0


def test_a_refused_check_out_ends_the_worker(dueline: Dueline) -> None:
    with pytest.raises(NotFound):
        Worker(dueline, "none", print).run()
