"""A scripted HTTP server on loopback, for the answers that a real server cannot be made to give."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support.services import free_port

DROP = object()
"""Close the connection without an answer."""

TRICKLE = object()
"""Send an answer that never ends, a byte at a time."""


def closed_url():
    """The address of a port that nothing listens on."""
    return f"http://127.0.0.1:{free_port()}"


class ScriptedServer:
    """Answers each request with `answer(request)`: a body, `(status, body[, headers])`, `DROP` or `TRICKLE`.

    `requests` holds each request's `path`, `headers` and JSON `body`.
    """

    def __init__(self, answer, port=0):
        self.answer = answer
        self.requests = []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


def in_turn(*answers):
    """A script that gives these answers in order, and then repeats the last."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=json.loads(data or "null"))
        script.requests.append(request)
        answer = script.answer(request)
        with contextlib.suppress(ConnectionError):
            if answer is TRICKLE:
                self._send(200, "", {"Content-Length": "1000000"})
                while not script.closing.wait(0.02):
                    self.wfile.write(b" ")
            elif answer is not DROP:
                self._send(*(answer if isinstance(answer, tuple) else (200, answer)))

    do_GET = do_PATCH = do_POST

    def _send(self, status, body, headers=None):
        kind, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(text.encode()), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass
