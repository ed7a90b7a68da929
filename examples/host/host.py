"""A small host application, and one credit's whole round through Dueline.

    pip install ./clients/python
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
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from dueline import Dueline, verify_webhook
from dueline.models import NewItem

STEPS = ["reserve-limit", "post-entries", "send-advice"]
booked: list[str] = []
ledger_open = threading.Event()
news: queue.Queue[Any] = queue.Queue()


class Host(BaseHTTPRequestHandler):
    """What Dueline calls: /book for each execution, and /news for each event that a trigger passes on."""

    secret: str

    def do_POST(self) -> None:
        payload = verify_webhook(self.secret, self.rfile.read(int(self.headers["content-length"])), self.headers)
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


def client_of(user: str, url: str) -> Dueline:
    token = subprocess.check_output([sys.argv[1], "token", "create", user], text=True)
    return Dueline(url, token.strip())


def next_item(clerk: Dueline) -> Any:
    for _ in range(300):
        if item := clerk.post("/items/next"):
            return item
        time.sleep(0.1)
    raise TimeoutError("no item came")


def connect(host: Dueline, address: str) -> None:
    Host.secret = host.get("/webhook-secret")["secret"]
    host.put("/managers/booking", {"step": {"http": f"{address}/book"}, "on_failure": "skip"})
    host.put("/queues/news", {"processor": {"http": f"{address}/news"}})
    host.put("/triggers/book", {"on": "release-released", "action": "credit-open", "manager": "booking"})
    host.put("/triggers/mend", {"on": "group-failed", "item": {"title": "Mend the booking: {title}"}})
    host.put("/triggers/tell", {"on": "group-finished", "queue": "news"})


def one_round(host: Dueline, tomas: Dueline, aiko: Dueline, mara: Dueline) -> None:
    message: NewItem = {"kind": "incoming", "title": "MT700 from Acme", "action": "credit-open"}
    host.create_item({**message, "subject": {"type": "credit", "id": "LC-1"}, "amount": "750000", "currency": "EUR"})
    print("A message arrives.")

    tomas.post(f"/items/{next_item(tomas)['id']}/complete")
    print("Tomas works it.")
    for signer in (aiko, mara):
        release = signer.post(f"/items/{next_item(signer)['id']}/sign")["release"]
    print(f"Aiko and Mara sign, and it is {release['state']}.")

    trouble = next_item(tomas)
    print(f"On Tomas's list: {trouble['title']}")
    ledger_open.set()
    [failed] = tomas.all("/executions", group=trouble["subject"]["id"], state="failed")
    tomas.post(f"/executions/{failed['id']}/retry")
    tomas.post(f"/items/{trouble['id']}/complete")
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
                users = [client_of(key, url) for key in ("host", "tomas", "aiko", "mara")]
                connect(users[0], f"http://{address}")
                one_round(*users)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
