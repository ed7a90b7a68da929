"""Calls the API, and repeats a call where that is safe."""

import random
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, Self, cast
from urllib.parse import quote

import httpx

from ._errors import Unavailable, error_of, no_response
from ._routes import CREATING_ROUTES
from .models import Enqueued, FeedEvent, FeedPage, Item, NewItem, NewRequest, PutItem

_CREATES = re.compile("|".join(re.sub(r"\{\w+\}", "[^/]+", route) for route in CREATING_ROUTES))

# A repeated report finds its leases stale, and the leases of a lost check-out run out.
_WORKS_A_QUEUE = re.compile("/queues/[^/]+/(complete|fail|extend)")

# A worker asks again by itself, and must be able to stop meanwhile.
_CHECKS_OUT = re.compile("/queues/[^/]+/checkout")

# This is longer than any call may wait for work.
_TIMEOUT = httpx.Timeout(90, connect=10)

Query = Mapping[str, str | int | bool | None]


class Dueline:
    """A connection to one server with one token. Threads may share it.

    A call that can't reach the server is tried again for `retry_seconds`, if doing it twice can do no harm.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        entity: str | None = None,
        on_behalf_of: str | None = None,
        retry_seconds: float = 30,
    ) -> None:
        token = token.strip()
        if not re.fullmatch("[!-~]+", token):
            raise ValueError("the token is empty, or has characters that no token has")
        if not url.startswith(("http://", "https://")):
            raise ValueError("the URL must start with http:// or https://")

        headers = {"Authorization": f"Bearer {token}"}
        if entity is not None:
            headers["Dueline-Entity"] = entity
        if on_behalf_of is not None:
            headers["Dueline-On-Behalf-Of"] = on_behalf_of
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/api/v1", headers=headers, timeout=_TIMEOUT)
        self._retry_seconds = retry_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Query | None = None,
        if_match: int | None = None,
        idempotency_key: str | None = None,
    ) -> Any:
        """Calls any JSON route, and returns the body of its response, or None if it has none.

        A creating call gets a random idempotency key. Give your own to make it safe across restarts of your program.
        """
        url = httpx.URL(path).copy_merge_params({name: value for name, value in (query or {}).items() if value is not None})
        method = method.upper()
        creates = method == "POST" and _CREATES.fullmatch(url.path) is not None

        headers = {}
        if creates:
            headers["Idempotency-Key"] = idempotency_key or str(uuid.uuid4())
        if if_match is not None:
            headers["If-Match"] = f'"{if_match}"'

        works_a_queue = _WORKS_A_QUEUE.fullmatch(url.path) is not None
        is_repeatable = creates or works_a_queue or (method in ("GET", "PUT") and if_match is None)
        retry_seconds = 0 if _CHECKS_OUT.fullmatch(url.path) else self._retry_seconds
        response = self._send(self._http.build_request(method, url, json=body, headers=headers), is_repeatable, retry_seconds)
        return response.json() if response.content else None

    def _send(self, request: httpx.Request, is_repeatable: bool, retry_seconds: float) -> httpx.Response:
        give_up_at = time.monotonic() + retry_seconds
        backoff = 0.1
        while True:
            pause = backoff * random.uniform(0.5, 1)
            try:
                response = self._http.send(request)
            except httpx.TransportError as cause:
                was_never_sent = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                if not (is_repeatable or was_never_sent) or time.monotonic() + pause > give_up_at:
                    raise no_response(f"the server gave no response: {cause!r}") from cause
            else:
                if response.is_success:
                    return response
                error = error_of(response)
                if (retry_after := response.headers.get("retry-after", "")).isdigit():
                    pause = max(pause, int(retry_after))
                may_repeat = isinstance(error, Unavailable) and (is_repeatable or error.code != "unavailable")
                if not may_repeat or time.monotonic() + pause > give_up_at:
                    raise error
            time.sleep(pause)
            backoff = min(backoff * 2, 5)

    def get(self, path: str, **query: str | int | bool | None) -> Any:
        return self.call("GET", path, query=query)

    def post(self, path: str, body: object = None, *, idempotency_key: str | None = None, if_match: int | None = None) -> Any:
        return self.call("POST", path, body, idempotency_key=idempotency_key, if_match=if_match)

    def put(self, path: str, body: object, *, if_match: int | None = None) -> Any:
        return self.call("PUT", path, body, if_match=if_match)

    def patch(self, path: str, body: object, *, if_match: int | None = None) -> Any:
        return self.call("PATCH", path, body, if_match=if_match)

    def delete(self, path: str, *, if_match: int | None = None) -> Any:
        return self.call("DELETE", path, if_match=if_match)

    def all(self, path: str, **query: str | int | bool | None) -> Iterator[Any]:
        """Yields the rows of every page of a list."""
        while True:
            page = self.call("GET", path, query=query)
            yield from page["data"]
            if not page["data"] or page.get("next") is None:
                return
            query["after"] = page["next"]

    def items(self, **query: str | int | bool | None) -> Iterator[Item]:
        return self.all("/items", **query)

    def create_item(self, item: NewItem, *, idempotency_key: str | None = None) -> Item:
        return cast(Item, self.post("/items", item, idempotency_key=idempotency_key))

    def put_subjects(self, items: list[NewItem]) -> list[PutItem]:
        """Creates or replaces the items of these subjects, all or none."""
        return cast(list[PutItem], self.put("/subjects", {"items": items})["data"])

    def enqueue(self, queue: str, request: NewRequest) -> Enqueued:
        """Returns once the request is committed."""
        return cast(Enqueued, self.post(f"{queue_path(queue)}/requests", request))

    def enqueue_all(self, queue: str, requests: list[NewRequest]) -> list[str]:
        """Enqueues up to 10,000 requests, all or none, and returns their ids."""
        return cast(list[str], self.post(f"{queue_path(queue)}/requests/bulk", {"requests": requests})["ids"])

    def event_pages(self, after: str | None = None, *, follow: bool = True) -> Iterator[FeedPage]:
        """Yields the feed's pages. Store each one's `next` once you have handled its `data`, even if that is empty.

        Without `follow`, it ends when it has caught up.
        """
        while True:
            # `latest` is resolved without waiting, because a retry of a long wait would skip what came meanwhile.
            waits = follow and after != "latest"
            page: FeedPage = self.get("/events", after=after, wait="30s" if waits else None)
            yield page
            if not page["data"] and not follow:
                return
            after = page["next"]

    def events(self, after: str | None = None, *, follow: bool = True) -> Iterator[FeedEvent]:
        """Yields the events after a cursor. An event's `id` is a cursor too."""
        for page in self.event_pages(after, follow=follow):
            yield from page["data"]


def queue_path(queue: str) -> str:
    return f"/queues/{quote(queue, safe='')}"
