"""Checks that a webhook comes from Dueline."""

from collections.abc import Iterable
from typing import Any, Protocol

from standardwebhooks import Webhook, WebhookVerificationError


class Headers(Protocol):
    """A dictionary of headers, or a web framework's own type for them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class BadSignature(Exception):
    """The webhook is not Dueline's, was changed, or is more than five minutes old."""


def verify_webhook(secret: str, body: bytes | str, headers: Headers) -> Any:
    """Returns a webhook's payload. Pass the body exactly as it arrived, before anything has parsed it."""
    webhook = Webhook(secret)
    try:
        return webhook.verify(body, dict(headers.items()))
    except (WebhookVerificationError, ValueError) as cause:
        raise BadSignature(str(cause)) from cause
