"""The Python client of Dueline. The types of all bodies are in `dueline.models`."""

from ._client import Dueline
from ._errors import (
    Conflict,
    CursorExpired,
    DuelineError,
    Forbidden,
    Invalid,
    NotFound,
    Outdated,
    Unauthenticated,
    Unavailable,
)
from ._webhooks import BadSignature, verify_webhook
from ._worker import RetryAfter, Worker

__all__ = [
    "BadSignature",
    "Conflict",
    "CursorExpired",
    "Dueline",
    "DuelineError",
    "Forbidden",
    "Invalid",
    "NotFound",
    "Outdated",
    "RetryAfter",
    "Unauthenticated",
    "Unavailable",
    "Worker",
    "verify_webhook",
]
