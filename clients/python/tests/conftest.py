"""Starts the real binary for the tests, on PostgreSQL if DUELINE_TEST_POSTGRES is set."""

import os
import subprocess
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from dueline import Dueline

BINARY = os.environ["DUELINE_BINARY"]
OFFICE = Path(__file__).parents[3] / "examples/host/office.toml"


@dataclass
class Server:
    url: str
    token: str
    # A certificate for 127.0.0.1 that the server trusts, with its key.
    certificate: Path
    key: Path


def new_database(folder: Path) -> str:
    postgres = os.environ.get("DUELINE_TEST_POSTGRES")
    return f"{postgres}?schema=test_{uuid.uuid4().hex}" if postgres else str(folder / "test.db")


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("dueline")
    certificate, key = folder / "host.crt", folder / "host.key"
    openssl = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=host "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    )
    subprocess.run([*openssl.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)

    variables = {"DUELINE_DATABASE": new_database(folder), "SSL_CERT_FILE": str(certificate)}
    subprocess.check_output([BINARY, "init", OFFICE], env=variables)
    token = subprocess.check_output([BINARY, "token", "create", "host"], env=variables, text=True).strip()

    serve = [BINARY, "serve", "--listen", "127.0.0.1:0", "--allow-host", "127.0.0.1", "--log", "error"]
    with subprocess.Popen(serve, env=variables, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        yield Server(process.stdout.readline().split()[-1], token, certificate, key)
        process.terminate()


@pytest.fixture
def dueline(server: Server) -> Iterator[Dueline]:
    with Dueline(server.url, server.token) as client:
        yield client


@pytest.fixture
def queue(dueline: Dueline) -> str:
    """A new queue, whose leases last two seconds and whose requests get one attempt."""
    key = uuid.uuid4().hex
    dueline.put(f"/queues/{key}", {"checkout_limit": "2s", "max_attempts": 1})
    return key
