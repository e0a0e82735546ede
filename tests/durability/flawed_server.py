"""A memory over one file of JSON lines, with a planted flaw: flawed_server.py FLAW [CAPABILITY…]. It starts quickly."""

import json
import os
import sys
import threading
import time
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zlib import crc32

FLAW, *CAPABILITIES = sys.argv[1:]
LOG = Path(os.environ["MEMCURVE_DATA"]) / "log.jsonl"
RESTARTED = LOG.exists()
WINDOW = 30
held, unwritten, lock = {}, [], threading.Lock()


def recover():
    *lines, torn = LOG.read_bytes().split(b"\n")
    os.truncate(LOG, LOG.stat().st_size - len(torn))
    records = [json.loads(line) for line in lines]
    if FLAW == "does-not-start":
        sys.exit("planted: the log is corrupt")
    if FLAW == "duplicates":
        records.append(records[-1])
    if FLAW == "tears":
        records[-1]["text"] = records[-1]["text"][:30]
    for record in records:
        held.setdefault(record["agent"], []).append(record)


def store(agent, events):
    records = [{"agent": agent, "id": event["id"], "text": event["text"]} for event in events]
    if FLAW == "cannot-write" and RESTARTED:
        raise OSError("planted: read-only")
    with nullcontext() if FLAW == "races" else lock:
        before = held.get(agent, [])
        time.sleep(0.002)
        held[agent] = before + records
    with lock:
        unwritten.append(records)
        while len(unwritten) > (2 if FLAW == "acknowledges-early" else 0):
            with LOG.open("a") as file:
                file.write("".join(json.dumps(record) + "\n" for record in unwritten.pop(0)))
    return {"stored": len(events)}


def kept(agent):
    if FLAW == "cannot-read" and RESTARTED:
        raise OSError("planted: bad page")
    records = held.get(agent, [])
    if FLAW == "rewords":
        records = [record | {"text": record["text"].upper()} for record in records]
    return records[-WINDOW:] if FLAW == "evicts" else records


def retrieve(agent, query, k, **_):
    if query.startswith("Note") and (FLAW == "blind" or (FLAW == "short-sighted" and crc32(query.encode()) % 3 == 0)):
        return {"hits": []}
    words = set(query.split())
    best = sorted(kept(agent), key=lambda record: -len(words.intersection(record["text"].split())))
    return {"hits": [{"text": record["text"], "event_ids": [record["id"]]} for record in best[:k]]}


def list_page(agent, cursor):
    first, records = int(cursor or 0), kept(agent)
    page = [{"id": record["id"], "text": record["text"], "event_ids": [record["id"]]} for record in records]
    return {"memories": page[first : first + 64], "cursor": str(first + 64) if first + 64 < len(records) else None}


def forget(agent, event_ids):
    if FLAW != "never-forgets":
        held[agent] = [record for record in held[agent] if record["id"] not in event_ids]
    return {"forgotten": len(event_ids)}


ROUTES = {
    "info": lambda: {"contract": 1, "name": "flawed", "version": "1", "capabilities": CAPABILITIES},
    "store": store,
    "retrieve": retrieve,
    "list": list_page,
    "forget": forget,
    "clear": lambda agent: held.pop(agent, None) and {},
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        try:
            status, reply = 200, ROUTES[self.path.removeprefix("/v1/")](**request)
        except OSError as error:
            status, reply = 500, {"detail": str(error)}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


if RESTARTED:
    recover()
ThreadingHTTPServer.request_queue_size = 64
address = os.environ.get("MEMCURVE_HOST", "127.0.0.1"), int(os.environ["MEMCURVE_PORT"])
ThreadingHTTPServer(address, Handler).serve_forever()
