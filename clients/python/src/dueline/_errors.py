"""The errors that a call can end in. Each has the `code` of the server's problem, which never changes."""

import httpx

from .models import FieldError, Problem


class DuelineError(Exception):
    """A call failed. Unless this is `Unavailable`, it changed nothing."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem["detail"])
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.errors: list[FieldError] = problem.get("errors", [])


class Invalid(DuelineError):
    """The input is wrong or too large. `errors` names the fields."""


class Unauthenticated(DuelineError):
    """The token is unknown, has expired or was revoked."""


class Forbidden(DuelineError):
    """The token's user may not do this."""


class NotFound(DuelineError):
    """There is no such record in the caller's entities."""


class Conflict(DuelineError):
    """The record's state doesn't allow the call."""


class CursorExpired(DuelineError):
    """The feed no longer has the events after a cursor."""


class Outdated(DuelineError):
    """The record has changed since the version that the call named."""


class Unavailable(DuelineError):
    """The server is busy or can't be reached. With the code `unavailable`, the call may have been committed."""


_BY_STATUS: dict[int, type[DuelineError]] = {
    400: Invalid,
    401: Unauthenticated,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    410: CursorExpired,
    412: Outdated,
    413: Invalid,
    422: Invalid,
    429: Unavailable,
    503: Unavailable,
}


def error_of(response: httpx.Response) -> DuelineError:
    if response.headers.get("content-type") == "application/problem+json":
        return _BY_STATUS.get(response.status_code, DuelineError)(response.json())

    # This is a proxy's response, or that of another program.
    detail = f"the response was {response.status_code} {response.reason_phrase}, and not Dueline's"
    if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        return no_response(detail)
    return DuelineError({"title": "Unexpected", "status": response.status_code, "code": "unexpected", "detail": detail})


def no_response(detail: str) -> Unavailable:
    return Unavailable({"title": "Service Unavailable", "status": 503, "code": "unavailable", "detail": detail})
