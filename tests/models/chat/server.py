"""A mock chat server on loopback, and the fixtures of tests that use it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.models.hub import own_cache


class Server(ThreadingHTTPServer):
    """``answer(prompt)`` gives a reply's text, a (status, body, headers) triple, or None to hang up."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda prompt: ""
        self.requests, self.headers, self.paths = [], [], []
        self.model = "served"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        answer = self.server.answer(request["messages"][0]["content"])
        if answer is None:
            return
        if isinstance(answer, str):
            choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
            answer = 200, {"model": self.server.model, "choices": [choice]}, {}
        status, body, headers = answer
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_CONNECT(self):
        """As a proxy it wants a login, and so opens no tunnel."""
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture
def servers():
    """servers() starts one more server."""
    started = []
    yield lambda **settings: started.append(Server(**settings)) or started[-1]
    for server in started:
        server.close()


@pytest.fixture
def server(servers):
    return servers()


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.delenv("GOLDLINE_API_KEY", raising=False)
    return own_cache(monkeypatch, tmp_path / "cache")


@pytest.fixture
def zeroshot(cli, server):
    """Run the command against the server, with a JSON report."""

    def call(task, *arguments):
        return cli("zeroshot", task, "--endpoint", server.url, "--model", "m", "--format", "json", *arguments)

    return call
