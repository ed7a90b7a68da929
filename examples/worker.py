"""A queue worker that needs only Python: python3 worker.py QUEUE, with DUELINE_URL and DUELINE_TOKEN set."""

import json
import os
import sys
import urllib.request
from typing import Any


def call(verb: str, body: dict[str, Any]) -> Any:
    url = f"{os.environ['DUELINE_URL']}/api/v1/queues/{sys.argv[1]}/{verb}"
    headers = {"Authorization": f"Bearer {os.environ['DUELINE_TOKEN']}"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as answer:
        return json.load(answer)


def work(payload: Any) -> Any:
    """Your own work goes here. A request can come twice, so doing it twice must do no harm."""
    return sum(payload["amounts"])


while True:
    for request in call("checkout", {"max": 10, "wait": "30s"})["requests"]:
        leases = [request["lease"]]
        try:
            result = work(request["payload"])
        except Exception as error:  # noqa: BLE001 - the queue is told of any failure, and retries
            call("fail", {"leases": leases, "error": repr(error)})
        else:
            call("complete", {"leases": leases, "result": result})
