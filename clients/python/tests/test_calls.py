"""Tests of paging, errors, retries and the feed."""

from http.server import BaseHTTPRequestHandler

import httpx
import pytest
from conftest import Server
from dueline import Dueline, Invalid, NotFound, Outdated, Unauthenticated, Unavailable
from peers import respond, serving


def test_all_pages_of_a_list_are_read(dueline: Dueline, queue: str) -> None:
    ids = dueline.enqueue_all(queue, [{"payload": number} for number in range(5)])

    assert [request["id"] for request in dueline.all(f"/queues/{queue}/requests?state=queued", limit=2)] == ids


def test_each_refusal_has_its_type_and_code(dueline: Dueline, server: Server) -> None:
    with pytest.raises(Invalid) as invalid:
        dueline.create_item({"kind": "incoming", "title": ""})
    assert (invalid.value.code, invalid.value.errors[0]["field"]) == ("invalid", "title")

    item = dueline.create_item({"kind": "incoming", "title": "t"})
    dueline.patch(f"/items/{item['id']}", {"title": "u"}, if_match=item["version"])
    with pytest.raises(Outdated):
        dueline.patch(f"/items/{item['id']}", {"title": "v"}, if_match=item["version"])
    with pytest.raises(NotFound):
        dueline.enqueue("no/such", {"payload": 1})
    with pytest.raises(Unauthenticated):
        Dueline(server.url, "wrong").get("/items")


def test_a_lost_response_repeats_a_creation_harmlessly_and_no_other_post(dueline: Dueline, server: Server) -> None:
    paths: list[str] = []

    def lose_every_other_response(post: BaseHTTPRequestHandler, body: bytes) -> None:
        response = httpx.post(server.url + post.path, content=body, headers=dict(post.headers))
        paths.append(post.path)
        if len(paths) % 2 == 0:
            respond(post, response.status_code, response.content)

    with serving(lose_every_other_response) as url, Dueline(url, server.token) as unlucky:
        item = unlucky.create_item({"kind": "incoming", "title": "t", "customer": "once"})
        assert [found["id"] for found in dueline.items(customer="once")] == [item["id"]]

        with pytest.raises(Unavailable):
            unlucky.post(f"/items/{item['id']}/cancel")
    assert len(paths) == 3


def test_the_feed_goes_on_from_an_events_id(dueline: Dueline) -> None:
    start = dueline.get("/events", after="latest")["next"]
    dueline.put_subjects([{"kind": "incoming", "title": name, "subject": {"type": "t", "id": name}} for name in "abc"])

    first = next(dueline.events(start))

    assert [event["data"]["title"] for event in dueline.events(first["id"], follow=False)] == ["b", "c"]
