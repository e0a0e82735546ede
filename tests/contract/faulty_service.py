"""A service with every capability and none of memcurve's code, into which one fault or liberty can be planted."""

import hashlib
import json
import time
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

OPTIONAL_ROUTES = ["settle", "consolidate", "count", "list", "forget"]
AUDITED = {"capabilities": [*OPTIONAL_ROUTES, "filter", "idempotent", "explain", "receipts", "history", "audit"]}


class RefusalError(Exception):
    def __init__(self, status):
        self.status = status


class FaultyService:
    def __init__(self, *quirks, token=None, **info):
        self.quirks = set(quirks)
        self.token = token
        capabilities = [*OPTIONAL_ROUTES, "filter", "idempotent"]
        self.described = {"contract": 1, "name": "faulty", "version": "1", "capabilities": capabilities} | info
        self.histories = {}
        self.pending = []
        self.erased = {}
        self.ever_stored = set()
        self.calls = 0

    def has(self, quirk):
        return quirk in self.quirks

    def __call__(self, method, path, headers, body):
        self.calls += 1
        url = urlsplit(path)
        route = url.path.rpartition("/v1/")[2]
        if self.calls % 40 == 0 and self.quirks & {"is often busy", "says retry soon"}:
            return 429, {"Retry-After": "soon" if self.has("says retry soon") and self.calls == 40 else "0"}, b""
        try:
            if self.token and headers["Authorization"] != f"Bearer {self.token}":
                raise RefusalError(401)
            request = self.parse(body) if method == "POST" else {k: v[0] for k, v in parse_qs(url.query).items()}
            reply = self.answer(route, request)
        except RefusalError as refusal:
            return self.problem(refusal.status)
        if self.has("takes liberties"):
            empty = route in ("clear", "consolidate")
            return 204 if empty else 202, {"Server-Timing": "db;dur=9e9"}, b"" if empty else reply | {"mood": "fine"}
        timing = "dur=fast" if self.has("times in words") else "dur=9e6" if self.has("times in ns") else "dur=0.01"
        return 200, {"Server-Timing": f'cache;desc="x", system;{timing}'}, reply

    def parse(self, body):
        try:
            return json.loads(body)
        except ValueError:
            if self.has("swallows bad JSON"):
                return {"agent": "nobody", "events": []}
            raise RefusalError(400) from None

    def problem(self, status):
        media_type = "application/json" if self.has("sends plain errors") else "application/problem+json; charset=utf-8"
        document = {"title": "No", "status": 200 if self.has("misstates errors") else status}
        return status, {"Content-Type": media_type}, b"no" if self.has("sends text errors") else document

    def answer(self, route, request):
        if route in OPTIONAL_ROUTES and route not in (self.described["capabilities"] or []):
            raise RefusalError(404 if self.has("lacks undeclared routes") else 501)
        if self.has(f"fails {route}") or (self.has("rejects unknown fields") and "added_later" in request):
            raise RefusalError(500)
        return getattr(self, "versions" if route == "history" else route.replace("-", "_"))(request)

    def history(self, request):
        if self.has("shares a variable"):
            self.in_hand = request
            time.sleep(0.01)
            request = self.in_hand
        agent = request["agent"].lower() if self.has("folds case") else request["agent"]
        return self.histories.setdefault("all" if self.has("has one history") else agent, [])

    def info(self, request):
        return self.described

    def store(self, request):
        events = request["events"] or []
        refused = {
            "rejects null lists": request["events"] is None,
            "rejects long names": len(request["agent"]) > 40,
            "rejects empty text": any(not event["text"] for event in events),
            "rejects big batches": len(events) > 100,
            "tires of storing": len(self.ever_stored) > 8,
        }
        if any(refused.get(quirk) for quirk in self.quirks) or len(events) > self.described.get("max_batch", 1000):
            raise RefusalError(422)
        for event in events:
            if self.has("indexes late"):
                self.pending.append((request, event))
            else:
                self.keep(request, event)
        return {"stored": len(events) + self.has("miscounts stored")}

    def keep(self, request, event):
        history = self.history(request)
        same = [held for held in history if held["id"] == event["id"]]
        seen = (request["agent"], event["id"]) in self.ever_stored
        self.ever_stored.add((request["agent"], event["id"]))
        if self.has("has global ids") and any(e["id"] == event["id"] for h in self.histories.values() for e in h):
            return
        if same and self.has("overwrites"):
            same[0].update(event)
        elif (not same or self.has("duplicates")) and not (seen and self.has("remembers cleared ids")):
            if self.has("rewrites its history"):
                read = history.copy()
                time.sleep(0.01)
                history[:] = read
            history.append(event)

    def settle(self, request):
        settled = not self.pending and not self.has("never settles")
        while self.pending:
            self.keep(*self.pending.pop(0))
        return {"settled": settled}

    def admitted(self, request):
        events = self.history(request)
        if self.has("matches agents by prefix"):
            events = [e for name, held in self.histories.items() if name.startswith(request["agent"]) for e in held]
        limits = {} if self.has("ignores filters") else request.get("filter") or {}
        if self.has("cuts off at time") and "time" in request:
            limits = {"before": request["time"]} | limits
        return [event for event in events if self.meets(event, limits)]

    def meets(self, event, limits):
        def since(key):
            return (datetime.fromisoformat(event["time"]) - datetime.fromisoformat(limits[key])).total_seconds()

        return (
            limits.get("session", event["session"]) == event["session"]
            and ("after" not in limits or since("after") >= self.has("excludes after"))
            and ("before" not in limits or since("before") < 0)
            and limits.get("metadata", {}).items() <= event["metadata"].items()
        )

    def retrieve(self, request):
        if self.has("rejects unknown agents") and not any(agent == request["agent"] for agent, _ in self.ever_stored):
            raise RefusalError(404)
        events = [] if self.has("finds nothing") else self.admitted(request)[::-1]
        if self.has("abstains"):
            events = [event for event in events if event["text"] == request["query"]]
        hits = [self.hit(event) for event in events[: None if self.has("ignores k") else request["k"]]]
        if self.has("merges") and hits:
            hits = [{"text": " ".join(hit["text"] for hit in hits), "event_ids": [hit["event_ids"][0] for hit in hits]}]
        return {
            "results" if self.has("misnames hits") else "hits": hits or (None if self.has("takes liberties") else [])
        }

    def hit(self, event):
        hit = {"content" if self.has("misnames text") else "text": event["text"], "event_ids": [event["id"]]}
        if self.has("rewrites"):
            hit["text"] = "The user has a secret."
        if self.has("gives no ids"):
            hit["event_ids"] = None
        if self.has("invents ids"):
            hit["event_ids"] = ["row-1"]
        return hit

    def snapshot_size(self, request):
        scoped = "agent" in request and not self.has("takes liberties")
        histories = [self.history(request)] if scoped and not self.has("sizes everyone") else self.histories.values()
        size = None if self.has("takes liberties") else sum(map(len, histories))
        kind = "cache" if self.has("invents a kind") else "payload"
        reply = {"components": [{"name": "events", "kind": kind, "where": "ram", "bytes": size}]}
        return reply | ({"agent": request["agent"]} if scoped else {})

    def clear(self, request):
        if not self.has("ignores clear"):
            self.history(request).clear()
        for name, history in self.histories.items():
            if self.has("clears by prefix") and name.startswith(request["agent"]):
                history.clear()
        return {}

    def consolidate(self, request):
        return {}

    def count(self, request):
        return {"count": len(self.admitted(request)) + self.has("overcounts")}

    def list(self, request):
        start = 0 if self.has("ignores cursors") else int(request["cursor"] or 0)
        history = self.history(request)
        page = [{"id": event["id"], "text": event["text"]} for event in history[start : start + 2]]
        more = start + 2 < len(history) or self.has("lists without end")
        return {"memories": page, "cursor": str(start + 2) if more else None}

    def forget(self, request):
        history = self.history(request)
        erased = [event for event in history if event["id"] in request["event_ids"] or self.has("forgets all")]
        if not self.has("never forgets"):
            history[:] = [event for event in history if event not in erased]
        self.erased[request["agent"]] = [event["id"] for event in erased]
        return {"forgotten": len(erased)}

    def explain(self, request):
        hits = self.retrieve(request)["hits"][:: -1 if self.has("explains backwards") else 1]
        return {"candidates": [hit | {"returned": True} for hit in hits]}

    def receipts(self, request):
        erased = [] if self.has("gives no receipts") else self.erased.get(request["agent"], [])
        return {"receipts": [{"id": one, "event_ids": [one], "time": "2025-03-01T09:00:00Z"} for one in erased]}

    def versions(self, request):
        events = [e for e in self.history(request) if e["id"] == request["event_id"] or self.has("invents versions")]
        return {"versions": [self.hit(event) | {"current": True} for event in events]}

    def audit(self, request):
        entries = []
        for event in self.history(request):
            record = event["text"] + (entries[-1]["hash"] if entries and not self.has("does not link its log") else "")
            entries.append({"record": record, "hash": hashlib.sha256(record.encode()).hexdigest()})
        return {"entries": entries}
