"""A small host application, and one credit's whole round through Dueline.

    pip install standardwebhooks
    python3 examples/host/host.py path/to/dueline

It starts a server of its own on a temporary database, unless DUELINE_DATABASE names another that is empty.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from standardwebhooks import Webhook

STEPS = ["reserve-limit", "post-entries", "send-advice"]
booked: list[str] = []
ledger_open = threading.Event()
news: queue.Queue[Any] = queue.Queue()


class Host(BaseHTTPRequestHandler):
    """What Dueline calls: /book for each execution, and /news for each event that a trigger passes on."""

    webhook: Webhook

    def do_POST(self) -> None:
        payload = self.webhook.verify(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
        step = self.headers["dueline-step-transaction"]
        if self.path == "/news":
            news.put(payload)
            self.answer(200, {})
        elif step == "book":
            # The workflow decides what booking takes, and adds that to the same event group.
            source = payload["data"]["subject"]
            executions = [{"step_transaction": name, "source": {"type": "credit", "id": source["id"]}} for name in STEPS]
            self.answer(200, {"batches": [{"manager": "booking", "executions": executions}]})
        elif step == "post-entries" and not ledger_open.is_set():
            self.answer(503, "the ledger is closed")
        else:
            booked.append(step)
            self.answer(200, {"booked": step})

    def answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: Any) -> None:
        """The story is told below."""


class User:
    """Calls Dueline's API as one user."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.token = subprocess.check_output([sys.argv[1], "token", "create", key], text=True).strip()

    def __call__(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/v1{path}", data, headers, method=method)
        with urllib.request.urlopen(request) as answer:
            return json.loads(answer.read() or "null")

    def next_item(self) -> Any:
        for _ in range(300):
            if item := self("POST", "/items/next"):
                return item
            time.sleep(0.1)
        raise TimeoutError("no item came")


def connect(host: User, address: str) -> None:
    Host.webhook = Webhook(host("GET", "/webhook-secret")["secret"])
    host("PUT", "/managers/booking", {"step": {"http": f"{address}/book"}, "on_failure": "skip"})
    host("PUT", "/queues/news", {"processor": {"http": f"{address}/news"}})
    host("PUT", "/triggers/book", {"on": "release-released", "action": "credit-open", "manager": "booking"})
    host("PUT", "/triggers/mend", {"on": "group-failed", "item": {"title": "Mend the booking: {title}"}})
    host("PUT", "/triggers/tell", {"on": "group-finished", "queue": "news"})


def one_round(host: User, tomas: User, aiko: User, mara: User) -> None:
    message = {"kind": "incoming", "title": "MT700 from Acme", "action": "credit-open"}
    subject = {"type": "credit", "id": "LC-1"}
    host("POST", "/items", {**message, "subject": subject, "amount": "750000", "currency": "EUR"})
    print("A message arrives.")

    tomas("POST", f"/items/{tomas.next_item()['id']}/complete")
    print("Tomas works it.")
    for signer in (aiko, mara):
        release = signer("POST", f"/items/{signer.next_item()['id']}/sign")["release"]
    print(f"Aiko and Mara sign, and it is {release['state']}.")

    trouble = tomas.next_item()
    print(f"On Tomas's list: {trouble['title']}")
    ledger_open.set()
    [failed] = tomas("GET", f"/executions?group={trouble['subject']['id']}&state=failed")["data"]
    tomas("POST", f"/executions/{failed['id']}/retry")
    tomas("POST", f"/items/{trouble['id']}/complete")
    print("He retries it.")

    print(f"The host hears {news.get(timeout=30)['type']}, having done: {', '.join(booked)}.")


def main() -> None:
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{listener.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("DUELINE_DATABASE", f"{folder}/example.db")
        subprocess.check_output([sys.argv[1], "init", Path(__file__).with_name("office.toml")])
        serve = [sys.argv[1], "serve", "--listen", "127.0.0.1:0", "--allow-host", address, "--log", "warn"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().split()[-1]
                users = [User(url, key) for key in ("host", "tomas", "aiko", "mara")]
                connect(users[0], f"http://{address}")
                one_round(*users)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
