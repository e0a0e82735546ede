"""A stand-in for a provider of chat, which keeps a count of its own."""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY, MODEL = "sk-secret-1234", "known-model"
AT_ONCE = {"retry-after-ms": "1"}


def error(status, message, headers=AT_ONCE, **more):
    return status, headers, {"error": {"message": message, **more}}


def completion(text, prompt_tokens=7, completion_tokens=2, **usage):
    usage |= {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return 200, {}, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage}


class ChatUpstream(ThreadingHTTPServer):
    """Gives the replies in `script` first. After that it fails every `fail_every`th request, and answers the rest."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.pages = [], [], {}
        self.fail_every, self.barrier = 0, None
        self.count, self.lock = Counter(), threading.Lock()

    def reply_to(self, path, headers, body):
        self.requests.append((path, headers, body))
        self.count["requests"] += 1
        if self.script:
            return self.script.pop(0)
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, f"Incorrect API key: {headers['Authorization']}")
        if body["model"] != MODEL:
            return error(404, f"The model {body['model']} does not exist")
        if self.fail_every and self.count["requests"] % self.fail_every == 0:
            return error((429, 500, 503)[self.count["requests"] % 3], "try later")
        prompt = sum(len(message["content"]) for message in body["messages"]) // 3 + 1
        self.count.update(calls=1, prompt_tokens=prompt, completion_tokens=prompt % 5 + 1)
        return completion('{"answer": "a zebrafish", "cites": [1]}', prompt, prompt % 5 + 1)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.barrier:
            self.server.barrier.wait()
        with self.server.lock:
            reply = self.server.reply_to(self.path, self.headers, body)
        if reply:
            self._send(*reply)

    def do_GET(self):
        self._send(200 if self.path in self.server.pages else 404, {}, self.server.pages.get(self.path))

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_upstream():
    with ChatUpstream() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
