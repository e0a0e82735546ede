"""What the stand-ins for hosted services share. They rank by shared words, and say nothing of the services' quality."""

import json
import re
import threading
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

KEY = "stand-in-key"


class RefusedError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@dataclass
class Record:
    id: str
    text: str
    metadata: dict = field(default_factory=dict)
    state: str = "done"
    extracted: bool = False


def route(method, pattern):
    def mark(function):
        function.route = method, pattern
        return function

    return mark


def limit(holds, what):
    if not holds:
        raise RefusedError(400, f"against the documented limits: {what}")


class StandIn:
    """Its attributes make it misbehave as a service may."""

    looks_per_record = 2

    def __init__(self):
        self.tenants, self.refusals, self.calls = {}, [], []
        self._numbers, self._lock = count(1), threading.Lock()
        self._routes = [getattr(self, name) for name in dir(self) if hasattr(getattr(self, name), "route")]
        self.behave()

    def behave(self):
        self.throttled, self.retry_after = 0, "0.01"
        """How many of the next calls get a 429."""
        self.arrives_as = "done"
        """Or `pending`, and indexed as its state is looked at; or `stuck`, or `failed`."""
        self.page_size = None
        """Gives shorter pages than were asked for, and an empty one after each."""
        self.blank = False
        """Answers everything with an empty object."""
        self.looks = 0

    def __call__(self, method, target, headers, body):
        url = urlsplit(target)
        with self._lock:
            self.calls.append((method, url.path))
            try:
                return 200, {}, self._answer(method, url, headers, body)
            except RefusedError as refusal:
                if refusal.status not in (404, 429):
                    self.refusals.append(f"{method} {url.path}: {refusal}")
                extra, reply = self.error(refusal)
                return refusal.status, {"Retry-After": self.retry_after, **extra}, reply

    def _answer(self, method, url, headers, body):
        if not self.is_authorised(headers):
            raise RefusedError(401, "the key is wrong")
        if self.throttled:
            self.throttled -= 1
            raise RefusedError(429, "too many requests")
        if self.blank:
            return {}
        for handler in self._routes:
            if method == handler.route[0] and (match := re.fullmatch(handler.route[1], unquote(url.path))):
                return handler(json.loads(body or "{}") | dict(parse_qsl(url.query)), *match.groups())
        raise RefusedError(405, "there is no such route")

    def is_authorised(self, headers):
        return headers.get("Authorization") == f"Bearer {KEY}"

    def error(self, refusal):
        return {}, {"message": str(refusal)}

    def held(self):
        """The names of all that has been created and not removed."""
        return set(self.tenants)

    def plant(self, name):
        """Something that another client created."""
        self.tenants[name] = []

    def new_id(self):
        return f"{next(self._numbers):08d}"

    def records(self, tenant):
        if tenant not in self.tenants:
            raise RefusedError(404, "not found")
        return self.tenants[tenant]

    def keep(self, tenant, text, metadata=None, **more):
        record = Record(**{"id": self.new_id(), "state": self.arrives_as} | more, text=text, metadata=metadata or {})
        self.records(tenant).append(record)
        return record

    def find(self, tenant, record_id):
        for record in self.records(tenant):
            if record.id == record_id:
                return record
        raise RefusedError(404, "not found")

    def unindexed(self):
        return [record for records in self.tenants.values() for record in records if record.state == "pending"]

    def look(self):
        self.looks += 1
        if self.looks % self.looks_per_record == 0:
            for record in self.unindexed()[:1]:
                record.state = "done"

    def indexed(self, tenant):
        return [record for record in self.records(tenant) if record.state == "done"]

    def ranked(self, tenant, query, k):
        limit(query.strip(), "an empty query")
        words = set(query.split())
        return sorted(self.indexed(tenant), key=lambda record: -len(words & set(record.text.split())))[:k]

    def paged(self, items, cursor, size):
        """A page, and the next one's cursor."""
        limit(1 <= int(size) <= 100, "the size of a page")
        if cursor and cursor.startswith("gap"):
            return [], cursor.removeprefix("gap")
        start = int(cursor or 0)
        end = start + min(int(size), self.page_size or 100)
        return items[start:end], f"{'gap' if self.page_size else ''}{end}" if end < len(items) else None
