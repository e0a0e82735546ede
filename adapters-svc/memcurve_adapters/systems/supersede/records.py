"""What outlives an erasure: the hash chain and the receipts. Neither holds any text."""

import sqlite3
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from memcurve_adapters.designs.paging import PAGE
from memcurve_contract.auditing import AuditReply, Entry, Receipt, ReceiptsReply, digest

SCHEMA = """
CREATE TABLE IF NOT EXISTS chain (number INTEGER PRIMARY KEY, entry TEXT, hash BLOB);
CREATE TABLE IF NOT EXISTS receipts (number INTEGER PRIMARY KEY, event_id TEXT UNIQUE, time REAL, reason TEXT);
"""


def log(database: sqlite3.Connection, action: str, event_id: str, *details: str) -> None:
    """A record is the hash before it, a space, and the entry."""
    last = database.execute("SELECT hash FROM chain ORDER BY number DESC LIMIT 1").fetchone()
    entry = " ".join((action, event_id, *details))
    link = digest(f"{last[0].hex() if last else ''} {entry}")
    database.execute("INSERT INTO chain VALUES (NULL, ?, ?)", [entry, bytes.fromhex(link)])


def log_page(database: sqlite3.Connection, after: int) -> AuditReply:
    statement = "SELECT number, entry, hash FROM chain WHERE number >= ? ORDER BY number LIMIT ?"
    entries, previous, last = [], "", after
    for last, entry, link in database.execute(statement, [after, PAGE + bool(after)]):
        if last > after:
            entries.append(Entry(record=f"{previous} {entry}", hash=link.hex()))
        previous = link.hex()
    return AuditReply(entries=entries, cursor=str(last) if len(entries) == PAGE else None)


def give_receipts(database: sqlite3.Connection, event_ids: Sequence[str], reason: str) -> None:
    for event_id in event_ids:
        database.execute("INSERT OR IGNORE INTO receipts VALUES (NULL, ?, ?, ?)", [event_id, time.time(), reason])
        log(database, "erase", event_id)


def was_erased(database: sqlite3.Connection, event_id: str) -> bool:
    return bool(database.execute("SELECT 1 FROM receipts WHERE event_id = ?", [event_id]).fetchone())


def receipts_page(database: sqlite3.Connection, after: int) -> ReceiptsReply:
    rows = database.execute("SELECT * FROM receipts WHERE number > ? ORDER BY number LIMIT ?", [after, PAGE])
    receipts = [
        Receipt(id=str(number), event_ids=[event_id], time=datetime.fromtimestamp(when, UTC), reason=reason)
        for number, event_id, when, reason in rows
    ]
    return ReceiptsReply(receipts=receipts, cursor=receipts[-1].id if len(receipts) == PAGE else None)
