"""A real gateway process, and a stand-in for the servers that it calls."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import numpy as np

from memcurve_models.control import GatewayControl

TOKEN = "control-token"
COMMAND = [sys.executable, "-m", "memcurve_models"]


@dataclass
class RunningGateway:
    url: str
    control: GatewayControl
    http: httpx.Client
    folder: Path

    def post(self, cell, **body):
        return self.http.post(f"{self.control.cell_url(cell)}/embeddings", content=json.dumps(body))

    def vectors(self, cell, texts):
        data = self.post(cell, input=texts).raise_for_status().json()["data"]
        return np.array([item["embedding"] for item in data], np.float32)

    def usage_of(self, cell, texts, *, cached):
        self.control.begin_phase(cell, "test", cached=cached)
        self.vectors(cell, texts)
        return self.control.end_phase(cell)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(folder, embedder, **more):
    own = {
        "MEMCURVE_PORT": str(free_port()),
        "MEMCURVE_MODELS_TOKEN": TOKEN,
        "MEMCURVE_MODELS_CACHE": str(folder / "cache"),
        "MEMCURVE_EMBEDDER": json.dumps(embedder),
    }
    return os.environ | own | more


@contextmanager
def running_gateway(folder, embedder, **more):
    env = environment(folder, embedder, **more)
    url = f"http://127.0.0.1:{env['MEMCURVE_PORT']}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(COMMAND, env=env, stdout=log, stderr=log) as process,
        httpx.Client(timeout=60, trust_env=False) as http,
        closing(GatewayControl(url, TOKEN)) as control,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _answers(http, url):
                assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.05)
            yield RunningGateway(url, control, http, folder)
        finally:
            process.terminate()


def _answers(http, url):
    try:
        return http.get(f"{url}/health").is_success
    except httpx.TransportError:
        return False


def stand_in_vector(text):
    return [len(text), sum(map(ord, text)) % 1000, 1]


class StandIn(ThreadingHTTPServer):
    """Gives the replies in `script` first, and then embeddings in reverse order, one token a word."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.vector = stand_in_vector
        self.script = []
        self.requests = []
        self.keys = []
        self.arrived = threading.Event()
        self.may_answer = threading.Event()
        self.may_answer.set()

    def reply_to(self, texts):
        if self.script:
            return self.script.pop(0)
        data = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(texts)]
        return 200, {}, {"data": data[::-1], "usage": {"prompt_tokens": sum(len(text.split()) for text in texts)}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = self.server.body["input"]
        self.server.requests.append(texts)
        self.server.keys.append(self.headers["Authorization"])
        self.server.arrived.set()
        self.server.may_answer.wait()
        status, headers, body = self.server.reply_to(texts)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_HEAD(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
