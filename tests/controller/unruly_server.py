"""A service that works until it holds 50 events, and then misbehaves in ways that the adapter host cannot."""

import json
import os
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULT = sys.argv[1]
held = {}
calls = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.reply({"contract": 1, "name": FAULT, "version": "0", "components": []})

    def do_POST(self):
        global calls
        calls += 1
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = held.setdefault(asked["agent"], [])
        unruly = len(events) >= 50
        if FAULT == "sometimes-429" and calls % 3 == 0:
            self.reply({}, 429, {"Retry-After": "0"})
        elif self.path == "/v1/store":
            events += asked["events"]
            self.reply({"stored": len(asked["events"]) - (FAULT == "short-count" and unruly)})
        elif self.path == "/v1/retrieve" and unruly:
            with suppress(OSError):
                self.misbehave(events)
        else:
            self.reply({"hits": [{"text": event["text"]} for event in events[:1]]})

    def misbehave(self, events):
        match FAULT:
            case "hang":
                time.sleep(600)
            case "drip-headers" | "drip-body":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"Slow: " if FAULT == "drip-headers" else b"\r\n"))
                while self.wfile.write(b" "):
                    time.sleep(0.05)
            case "always-429":
                self.reply({}, 429, {"Retry-After": "60"})
            case "500":
                self.reply({"detail": "the index is corrupt"}, 500)
            case "tells-keys" | "dies-telling-keys":
                keys = " ".join(os.environ[name] for name in ("GIVEN", "OWN_BEARER", "OPENAI_API_KEY"))
                print(f"refused: {keys} at postgresql://app:hunter2@db/app", flush=True)
                if FAULT == "dies-telling-keys":
                    os._exit(1)
                self.reply({"detail": f"refused: {keys}"}, 500)
            case "invalid-json":
                self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"hits":[')
            case "gigabyte":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1073741824\r\n\r\n")
                for _ in range(1024):
                    self.wfile.write(b" " * 2**20)
            case _:
                score = float("nan") if FAULT == "nan-scores" else 1
                self.reply({"hits": [{"text": e["text"], "event_ids": [e["id"]], "score": score} for e in events]})

    def reply(self, content, status=200, headers=None):
        body = json.dumps(content).encode()
        self.send_response(status)
        for header in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(os.environ["MEMCURVE_PORT"])), Handler).serve_forever()
