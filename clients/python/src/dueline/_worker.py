"""Runs a function for each request of a queue."""

import json
import logging
import math
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ._client import Dueline, queue_path
from ._errors import DuelineError, Invalid, Unavailable
from .models import Handout, Leased

_log = logging.getLogger("dueline")

# A check-out is never broken off, because that could lose its leases. So it waits only this long.
_WAIT = "2s"


class RetryAfter(Exception):
    """Raise this to fail a request, and to say when it is to be tried again."""

    def __init__(self, seconds: float, cause: str = "it asked to be tried later") -> None:
        super().__init__(cause)
        self.seconds = seconds


class Worker:
    """Checks requests out of a queue, and runs `handle` on up to `concurrency` of them at once, each in a thread.

    What `handle` returns is the request's result, and any exception is its failure. A request can come twice, so doing it
    twice must do no harm.
    """

    def __init__(self, dueline: Dueline, queue: str, handle: Callable[[Leased], object], *, concurrency: int = 10) -> None:
        if not 1 <= concurrency <= 10_000:
            raise ValueError("concurrency must be from 1 to 10,000")
        self._dueline = dueline
        self._path = queue_path(queue)
        self._handle = handle
        self._concurrency = concurrency
        self._is_stopping = False
        self._has_ended = threading.Event()
        # The condition guards the leases, and tells when one has ended.
        self._changed = threading.Condition()
        self._leases: set[str] = set()
        self._lease_seconds = 1

    def stop(self) -> None:
        """Lets `run` return once the requests in hand are reported. Any thread or signal handler may call it."""
        self._is_stopping = True

    def stop_on_signals(self) -> None:
        """Makes Ctrl-C and SIGTERM stop the worker cleanly. Call it from the main thread."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop())

    def run(self) -> None:
        """Works until `stop`. It outlasts a server that is down, and raises any other refusal of a check-out."""
        self._has_ended.clear()
        extender = threading.Thread(target=self._keep_extending)
        extender.start()
        try:
            with ThreadPoolExecutor(self._concurrency) as pool:
                while not self._is_stopping:
                    for request in self._check_out():
                        pool.submit(self._work_on, request)
        finally:
            self._has_ended.set()
            extender.join()

    def _check_out(self) -> list[Leased]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._leases) < self._concurrency)
            room = self._concurrency - len(self._leases)
        if self._is_stopping:
            return []

        try:
            handout: Handout = self._dueline.post(f"{self._path}/checkout", {"max": room, "wait": _WAIT})
        except Unavailable as error:
            _log.warning("no requests could be checked out: %s", error)
            self._has_ended.wait(1)
            return []

        with self._changed:
            # The leases in hand keep their length, even if the queue's limit was raised since.
            shortest = min(self._lease_seconds, handout["lease_seconds"])
            self._lease_seconds = shortest if self._leases else handout["lease_seconds"]
            self._leases.update(request["lease"] for request in handout["requests"])
        return handout["requests"]

    def _work_on(self, request: Leased) -> None:
        try:
            self._run_and_report(request)
        except Exception:  # noqa: BLE001 - nobody reads this thread's outcome
            _log.exception("request %s could not be reported, and will come again", request["id"])
        finally:
            with self._changed:
                self._leases.discard(request["lease"])
                self._changed.notify()

    def _run_and_report(self, request: Leased) -> None:
        leases = [request["lease"]]
        try:
            result = self._handle(request)
            json.dumps(result, allow_nan=False)
        except RetryAfter as failure:
            seconds = math.ceil(min(max(failure.seconds, 0), 7 * 24 * 3600))
            self._report("fail", {"leases": leases, "error": str(failure), "retry_after": f"{seconds}s"})
            return
        except (Exception, SystemExit) as failure:  # noqa: BLE001 - the queue is told of any failure, and retries
            _log.exception("request %s failed", request["id"])
            self._report("fail", {"leases": leases, "error": repr(failure)})
            return

        try:
            self._report("complete", {"leases": leases, "result": result})
        except Invalid as refusal:
            self._report("fail", {"leases": leases, "error": f"its result was refused: {refusal}"})

    def _report(self, verb: str, report: dict[str, object]) -> None:
        for lease in self._dueline.post(f"{self._path}/{verb}", report)["stale"]:
            _log.warning("the lease %s had ended, so its report changed nothing", lease)

    def _keep_extending(self) -> None:
        """Extends all leases each time that a third of their length has passed."""
        tick = 0.25
        waited = 0.0
        while not self._has_ended.wait(tick):
            waited += tick
            with self._changed:
                leases = list(self._leases)
                if not leases or waited < self._lease_seconds / 3:
                    continue
            try:
                self._dueline.post(f"{self._path}/extend", {"leases": leases})
                waited = 0
            except DuelineError as error:
                _log.warning("leases could not be extended: %s", error)
