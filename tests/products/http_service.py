"""A small memory service on SQLite's full-text search: the Agent Memory Leaderboard's two routes, and REST routes."""

import json
import re
import sqlite3
import threading
from urllib.parse import parse_qsl, unquote, urlsplit

KEY = "key-93b1e7-of-the-service"
_PAGE = 3


class Service:
    """`answer` is for `tests.adapters.serving.served`."""

    def __init__(self):
        self._lock, self._added = threading.Lock(), set()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE notes USING fts5(body, user UNINDEXED, tokenize=porter)")

    def users(self):
        return {user for (user,) in self._database.execute("SELECT user FROM notes")}

    def answer(self, method, target, headers, body):
        if KEY not in (headers.get("X-Api-Key"), headers.get("Authorization", "").removeprefix("Token ")):
            return 401, {}, {"detail": f"wrong key: {headers.get('Authorization')}"}
        url, sent = urlsplit(target), json.loads(body or "null")
        with self._lock:
            return self._route(method, list(map(unquote, url.path.split("/")[1:])), dict(parse_qsl(url.query)), sent)

    def _route(self, method, path, query, sent):
        match method, path:
            case "POST", ["add"]:
                for message in sent["messages"]:
                    known = message["role"] in ("user", "assistant") and isinstance(message["timestamp"], int)
                    if not (known and message["content"].strip() and sent["session_id"]):
                        return 422, {}, {"detail": "bad message"}
                    if sent["request_id"] not in self._added:
                        self._add(sent["user_id"], message["content"])
                self._added.add(sent["request_id"])
                return 200, {}, {"success": True}
            case "POST", ["search"]:
                return 200, {}, {"data": self._search(sent["user_id"], sent["query"], sent["top_k"])}
            case "POST", ["users", user, "notes"]:
                return 201, {}, {"note": {"id": self._add(user, sent["content"])}}
            case _, ["users", user, *_] if user not in self.users():
                return 404, {}, {"detail": "no such user"}
            case "POST", ["users", user, "search"]:
                return 200, {}, self._search(user, sent["q"], int(query["limit"]))
            case "GET", ["users", user, "notes"]:
                after = "SELECT rowid, body FROM notes WHERE user = ? AND rowid > ? LIMIT ?"
                rows = self._database.execute(after, (user, int(query.get("after", 0)), _PAGE)).fetchall()
                notes = [{"id": number, "content": text} for number, text in rows]
                return 200, {}, {"notes": notes, "more": rows[-1][0] if len(rows) == _PAGE else None}
            case "DELETE", ["users", user, "notes", number]:
                self._database.execute("DELETE FROM notes WHERE user = ? AND rowid = ?", (user, int(number)))
                return 204, {}, b""
            case "DELETE", ["users", user]:
                self._database.execute("DELETE FROM notes WHERE user = ?", (user,))
                return 204, {}, b""
        return 404, {}, {"detail": "no such route"}

    def _add(self, user, text):
        return self._database.execute("INSERT INTO notes VALUES (?, ?)", (text, user)).lastrowid

    def _search(self, user, text, k):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text)[:100]) or '""'
        found = "SELECT rowid, body, rank FROM notes WHERE notes MATCH ? AND user = ? ORDER BY rank LIMIT ?"
        rows = self._database.execute(found, (words, user, k))
        return [{"id": number, "content": body, "score": -rank} for number, body, rank in rows]
