"""Holds real webhooks and events, and the document's own examples, against the OpenAPI document."""

import ssl
import time
from http.server import BaseHTTPRequestHandler
from queue import Queue
from typing import Any

import pytest
from conftest import Server
from dueline import BadSignature, Dueline, verify_webhook
from jsonschema import Draft202012Validator
from peers import respond, serving
from standardwebhooks import Webhook


def validate(value: object, name: str, document: Any) -> None:
    Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": document["components"]}).validate(value)


def test_each_example_fits_its_schema(dueline: Dueline) -> None:
    document = dueline.get("/openapi.json")
    schemas = document["components"]["schemas"]
    examples = [(name, example) for name, schema in schemas.items() for example in schema.get("examples", [])]

    assert len(examples) > 20
    for name, example in examples:
        assert schemas[name].keys() != {"examples"}, f"there is no schema {name}"
        validate(example, name, document)


def test_a_webhook_arrives_over_https_with_a_valid_signature(dueline: Dueline, server: Server) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(server.certificate, server.key)
    posts: Queue[tuple[bytes, dict[str, str]]] = Queue()

    def receive(post: BaseHTTPRequestHandler, body: bytes) -> None:
        respond(post, 200)
        posts.put((body, dict(post.headers)))

    with serving(receive, tls) as url:
        dueline.put("/queues/news", {"processor": {"http": url}})
        dueline.put("/triggers/tell", {"on": "item-created", "kind": "diary", "queue": "news"})
        dueline.create_item({"kind": "diary", "title": "Grüße"})
        body, headers = posts.get(timeout=60)

    secret = dueline.get("/webhook-secret")["secret"]
    event = verify_webhook(secret, body, headers)
    assert event == Webhook(secret).verify(body, headers)
    assert event["data"]["title"] == "Grüße"
    validate(event, "WebhookEvent", dueline.get("/openapi.json"))

    for forged_body, forged_headers in [(body + b" ", headers), (body, {}), (body, headers | {"webhook-signature": "x"})]:
        with pytest.raises(BadSignature):
            verify_webhook(secret, forged_body, forged_headers)


def test_the_events_of_jobs_requests_and_groups_fit_the_document(dueline: Dueline, queue: str) -> None:
    start = dueline.get("/events", after="latest")["next"]
    with serving(lambda post, _: respond(post, 500)) as url:
        dueline.put("/jobs/failing", {"schedule": {"every": "manual"}, "step": {"http": url}})
        dueline.post("/jobs/failing/run")
        dueline.put(f"/queues/{queue}", {"processor": {"http": url}, "max_attempts": 1})
        dueline.enqueue(queue, {"payload": None})
        dueline.put("/managers/failing", {"step": {"http": url}})
        dueline.post("/event-groups", {"batches": [{"manager": "failing", "executions": [{}]}], "dispatch": True})

        document = dueline.get("/openapi.json")
        awaited = {"job-failed", "request-died", "group-failed"}
        give_up_at = time.monotonic() + 60
        for page in dueline.event_pages(start):
            for event in page["data"]:
                validate(event, "FeedEvent", document)
                awaited.discard(event["type"])
            if not awaited:
                break
            assert time.monotonic() < give_up_at, awaited
