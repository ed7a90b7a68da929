"""An HTTP server that a test gives its behaviour."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(on_post: Callable[[BaseHTTPRequestHandler, bytes], None], tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Yields the URL of a server that calls `on_post` with each post and its body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            on_post(self, self.rfile.read(int(self.headers["content-length"])))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def respond(post: BaseHTTPRequestHandler, status: int, body: bytes = b"") -> None:
    post.send_response(status)
    post.send_header("Content-Length", str(len(body)))
    post.end_headers()
    post.wfile.write(body)
