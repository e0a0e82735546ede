"""A stand-in for a hosted chat model: the scripted model's replies in OpenAI's format, each after a wait.

with SlowModel(delay_s=0.5, at_once=4) as model:
    run_lab([..., "--chat", f"slow={model.url}"], folder)
print(model.answered, model.turned_away, model.most)
"""

import json
import threading
import time
from contextlib import nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from memcurve_models.chat.backend import ChatFailed, parse_request
from memcurve_models.chat.routes import completion
from memcurve_models.chat.settings import SCRIPTED, ChatSettings
from memcurve_models.scripted.model import ScriptedModel


class SlowModel(ThreadingHTTPServer):
    """It serves from threads of this process. A call beyond `at_once` gets a 429, or with `queues` waits its turn."""

    request_queue_size = 256

    def __init__(
        self, delay_s: float, at_once: int | None = None, *, queues: bool = False, retry_after_s: float | None = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.delay_s, self.retry_after_s = delay_s, retry_after_s
        self.answered = self.turned_away = self.in_flight = self.most = 0
        self.began, self.ended = 0.0, 0.0
        """When the first call came and the last was answered, by `time.perf_counter`."""
        self.admitted: list[float] = []
        """When each call came that was not turned away."""
        self._at_once = None if queues else at_once
        self._turn = threading.Semaphore(at_once) if queues and at_once else nullcontext()
        self._lock = threading.Lock()
        self._model = ScriptedModel(ChatSettings(name=SCRIPTED))

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, body: bytes) -> tuple[int, bytes]:
        with self._lock:
            self.began = self.began or time.perf_counter()
            if self._at_once and self.in_flight >= self._at_once:
                self.turned_away += 1
                return 429, _error("Too many calls at once.")
            self.admitted.append(time.perf_counter())
            self.in_flight += 1
            self.most = max(self.most, self.in_flight)
        try:
            with self._turn:
                due = time.perf_counter() + self.delay_s
                reply = completion(self._model.complete(parse_request(body), lambda: None), "slow")
                time.sleep(max(0, due - time.perf_counter()))
            return 200, reply
        except (ValueError, ChatFailed) as error:
            return 400, _error(str(error))
        finally:
            with self._lock:
                self.in_flight -= 1
                self.answered += 1
                self.ended = time.perf_counter()


class _Handler(BaseHTTPRequestHandler):
    server: SlowModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A caller may be killed in mid-call.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self._send(404, _error("Only /chat/completions is served."))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/chat/completions"):
            self._send(*self.server.answer(body))
        else:
            self.do_GET()

    def log_message(self, *_: object) -> None:
        """Says nothing."""

    def _send(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if status == 429 and self.server.retry_after_s is not None:
            self.send_header("Retry-After", f"{self.server.retry_after_s:g}")
        self.end_headers()
        self.wfile.write(body)


def _error(message: str) -> bytes:
    return json.dumps({"error": {"message": message}}).encode()
