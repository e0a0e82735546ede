"""Real host processes, and small servers on threads, for tests."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

TIME = "2025-01-01T00:00:00Z"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def event(event_id, text):
    return {"id": event_id, "text": text, "time": TIME, "session": "s", "source": "user", "metadata": {}}


def host_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MEMCURVE_")}
    return inherited | {f"MEMCURVE_{name.upper()}": str(value) for name, value in variables.items()}


class Hosted:
    """A running host, with shorthand for its calls."""

    def __init__(self, process, http, data, log):
        self.process, self.http, self.data, self.log = process, http, data, log
        self.url = str(http.base_url)

    def post(self, route, **body):
        reply = self.http.post(f"/v1/{route}", json=body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def store(self, agent, texts):
        return self.post("store", agent=agent, events=[event(event_id, text) for event_id, text in texts.items()])

    def hits(self, agent, query, k=10):
        return self.post("retrieve", agent=agent, query=query, k=k, time=TIME)["hits"]

    def ids(self, agent, query, k=10):
        return [event_id for hit in self.hits(agent, query, k) for event_id in hit["event_ids"]]

    def components(self, agent=None):
        reply = self.http.get("/v1/snapshot-size", params={"agent": agent} if agent else None).json()
        assert reply.get("agent", "absent") == (agent or "absent")
        return reply["components"]

    def size(self, agent=None, kind=None):
        return sum(part["bytes"] for part in self.components(agent) if kind in (None, part["kind"]))

    def bytes_in_files(self):
        return sum(path.stat().st_size for path in self.data.rglob("*") if path.is_file())


@contextmanager
def hosted(folder, home, **variables):
    port, data, log = free_port(), home / "data", home / "log"
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-m", "memcurve_adapters", str(folder)],
            env=host_environment(port=port, data=data, **variables),
            stderr=stderr,
        )
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
            wait_until(lambda: process.poll() is not None or _answers(http))
            assert process.poll() is None, log.read_text()
            yield Hosted(process, http, data, log)
    finally:
        process.kill()
        process.wait()


def _answers(http):
    try:
        return http.get("/v1/info")
    except httpx.ConnectError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.02)


@contextmanager
def served(answer, host="127.0.0.1"):
    """Serves answer(method, path, headers, body) -> (status, headers, JSON value or bytes), and yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, reply = answer(self.command, self.path, self.headers, body)
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()
