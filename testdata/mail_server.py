"""A mail server for the tests. It prints a line for each sign-in and each mail.

Its arguments are a port and, if it is to offer STARTTLS, a PEM file with a certificate and its key.
"""

import signal
import ssl
import sys

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, Session


def report(what: str, session: Session) -> None:
    print(what, "over TLS" if session.ssl else "in clear", flush=True)


def authenticate(_server: SMTP, session: Session, *_rest: object) -> AuthResult:
    report("password", session)
    return AuthResult(success=True)


class Handler:
    """Refuses the recipient `gone` for good and `busy` for now, and takes mail for any other."""

    async def handle_RCPT(
        self, _server: SMTP, _session: Session, envelope: Envelope, address: str, _options: object
    ) -> str:
        if address.startswith("gone@"):
            return "550 5.1.1 No such user"
        if address.startswith("busy@"):
            return "450 4.2.1 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(
        self, _server: SMTP, session: Session, _envelope: Envelope
    ) -> str:
        report("mail", session)
        return "250 OK"


def main() -> None:
    context = None
    if sys.argv[2:]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2])

    Controller(
        Handler(),
        hostname="127.0.0.1",
        port=int(sys.argv[1]),
        tls_context=context,
        authenticator=authenticate,
        auth_require_tls=False,
    ).start()
    print("ready", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
