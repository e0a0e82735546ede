"""One made-up history, written in each format that memcurve reads."""

import csv
import json
import random
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Chat = list[Row]
_USERS = 50
_WORDS_IN_A_TEXT = (10, 300)
_CHAT_LENGTH = 20
_EPOCH = 1_700_000_000


def events(size: int) -> Iterator[Row]:
    """About so many bytes of chat-length events, with users interleaved and ids in no order, as in a real log."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlué", k=chance.randint(2, 8))) for _ in range(5000)]
    texts = [" ".join(chance.choices(words, k=chance.randint(*_WORDS_IN_A_TEXT))) for _ in range(1000)]
    for number in range(size // 1100 // _CHAT_LENGTH * _CHAT_LENGTH):
        yield {
            "id": f"{chance.getrandbits(64):x}",
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_EPOCH + number)),
            "agent": f"user-{chance.randrange(_USERS)}",
            "session": number // 1000,
            "source": "assistant" if number % 2 else "user",
            "text": chance.choice(texts),
        }


def _lines(path: Path, items: Iterable[object]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(item, ensure_ascii=False) + "\n" for item in items)


def _whole(path: Path, value: object) -> None:
    _lines(path, [value])


def _chats(rows: Iterator[Row], length: int = _CHAT_LENGTH) -> Iterator[Chat]:
    while chat := list(islice(rows, length)):
        yield chat


def _said(row: Row) -> Row:
    return {"role": row["source"], "content": row["text"]}


def _csv(path: Path, rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        first = next(rows)
        csv.writer(file).writerows([first, first.values(), *(row.values() for row in rows)])


def _xlsx(path: Path, rows: Iterator[Row]) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["source", "text"])
    for row in rows:
        sheet.append([row["source"], row["text"]])
    book.save(path)


def _parquet(path: Path, rows: Iterator[Row]) -> None:
    from pyarrow import Table, parquet

    parquet.write_table(Table.from_pylist(list(rows)), path, use_dictionary=False)


def _mem0(row: Row) -> Row:
    return {"id": row["id"], "memory": row["text"], "created_at": row["time"], "user_id": row["agent"]}


def _chatgpt(chat: Chat) -> Row:
    def node(at: int, row: Row) -> Row:
        content = {"content_type": "text", "parts": [row["text"]]}
        return {"parent": str(at - 1), "message": {"author": {"role": row["source"]}, "content": content}}

    mapping = {"0": {"parent": None}} | {str(at): node(at, row) for at, row in enumerate(chat, 1)}
    return {"create_time": _EPOCH, "mapping": mapping, "current_node": str(len(chat))}


def _claude(chat: Chat) -> Row:
    senders = {"user": "human", "assistant": "assistant"}
    said = [{"uuid": row["id"], "sender": senders[row["source"]], "text": row["text"]} for row in chat]
    return {"created_at": chat[0]["time"], "chat_messages": said}


def _sharegpt(chat: Chat) -> Row:
    return {"conversations": [{"from": row["source"], "value": row["text"]} for row in chat]}


def _folder(lines: Callable[[Chat], Iterable[Row]]) -> Callable[[Path, Iterator[Row]], None]:
    def write(path: Path, rows: Iterator[Row]) -> None:
        path.mkdir()
        for chat in _chats(rows, 200):
            _lines(path / f"{chat[0]['id']}.jsonl", lines(chat))

    return write


def _claude_code(chat: Chat) -> Iterator[Row]:
    for parent, row in zip([None, *(row["id"] for row in chat)], chat, strict=False):
        ids = {"uuid": row["id"], "parentUuid": parent, "sessionId": chat[0]["id"]}
        yield {"type": row["source"], **ids, "timestamp": row["time"], "message": _said(row)}


def _codex(chat: Chat) -> Iterator[Row]:
    yield {"timestamp": chat[0]["time"], "type": "session_meta", "payload": {"id": chat[0]["id"]}}
    for row in chat:
        payload = {"type": "message", "role": row["source"], "content": [{"type": "text", "text": row["text"]}]}
        yield {"timestamp": row["time"], "type": "response_item", "payload": payload}


def _calls(call: Callable[[Row, list[Row], Row], Row]) -> Callable[[Path, Iterator[Row]], None]:
    """Each call has a session of its own, so that the file is no larger than the others."""

    def write(path: Path, rows: Iterator[Row]) -> None:
        _lines(path, (call(asked, [_said(asked)], _said(reply)) for asked, reply in _chats(rows, 2)))

    return write


def _langfuse(row: Row, asked: list[Row], reply: Row) -> Row:
    call = {"traceId": row["id"], "type": "GENERATION", "startTime": row["time"], "sessionId": row["id"]}
    return call | {"input": asked, "output": reply}


def _langsmith(row: Row, asked: list[Row], reply: Row) -> Row:
    run = {
        "id": row["id"],
        "run_type": "llm",
        "start_time": row["time"],
        "extra": {"metadata": {"thread_id": row["id"]}},
    }
    return run | {"inputs": {"messages": asked}, "outputs": {"choices": [{"message": reply}]}}


def _opentelemetry(row: Row, asked: list[Row], reply: Row) -> Row:
    said = {"input.messages": json.dumps(asked), "output.messages": json.dumps([reply]), "conversation.id": row["id"]}
    attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in said.items()]
    span = {"traceId": row["id"], "startTimeUnixNano": f"{_EPOCH}000000000", "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def _slack(path: Path, rows: Iterator[Row]) -> None:
    seconds = count(_EPOCH)
    with zipfile.ZipFile(path, "w") as archive:
        for number, day in enumerate(_chats(rows, 200)):
            said = [
                {"type": "message", "ts": f"{next(seconds)}.000100", "user": row["agent"], "text": row["text"]}
                for row in day
            ]
            archive.writestr(f"channel-{number}/2023-11-14.json", json.dumps(said, ensure_ascii=False))


def _telegram(row: Row) -> Row:
    return {"type": "message", "date": row["time"][:-1], "from_id": row["agent"], "text": row["text"]}


def _whatsapp(path: Path, rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"14/11/2023, {row['time'][11:16]} - {row['agent']}: {row['text']}\n" for row in rows)


def _locomo(chat: Chat) -> Row:
    turns = [{"speaker": row["source"], "dia_id": f"D1:{at}", "text": row["text"]} for at, row in enumerate(chat, 1)]
    return {"sample_id": chat[0]["id"], "session_1": turns, "session_1_date_time": chat[0]["time"], "qa": []}


def _longmemeval(chat: Chat) -> Row:
    asked = {"question_id": chat[0]["id"], "question_type": "multi-session", "question": "What?", "answer": "That."}
    return asked | {
        "question_date": chat[0]["time"],
        "answer_session_ids": ["only"],
        "haystack_session_ids": ["only"],
        "haystack_dates": [chat[0]["time"]],
        "haystack_sessions": [list(map(_said, chat))],
    }


def _beam(chat: Chat) -> Row:
    batch = [_said(row) | {"id": at, "time_anchor": row["time"]} for at, row in enumerate(chat)]
    return {"conversation_id": chat[0]["id"], "chat": [batch], "probing_questions": "{}"}


def _array(item: Callable[[Chat], Row]) -> Callable[[Path, Iterator[Row]], None]:
    return lambda path, rows: _whole(path, list(map(item, _chats(rows))))


WRITERS: dict[str, Callable[[Path, Iterator[Row]], None]] = {
    "JSON Lines": _lines,
    "nested JSON": lambda path, rows: _whole(path, {"data": [{"body": row} for row in rows]}),
    "CSV": _csv,
    "xlsx": _xlsx,
    "Parquet": _parquet,
    "mem0": lambda path, rows: _whole(path, {"results": list(map(_mem0, rows))}),
    "messages": _array(lambda chat: {"messages": list(map(_said, chat))}),
    "ChatGPT": _array(_chatgpt),
    "Claude": _array(_claude),
    "ShareGPT": _array(_sharegpt),
    "Claude Code": _folder(_claude_code),
    "Codex": _folder(_codex),
    "Langfuse": _calls(_langfuse),
    "LangSmith": _calls(_langsmith),
    "OpenTelemetry": _calls(_opentelemetry),
    "Slack": _slack,
    "Telegram": lambda path, rows: _whole(path, {"messages": list(map(_telegram, rows))}),
    "WhatsApp": _whatsapp,
    "LoCoMo": _array(_locomo),
    "LongMemEval": _array(_longmemeval),
    "BEAM": _array(_beam),
}
OPTIONS: dict[str, dict[str, Any]] = {
    "nested JSON": {"records": "data", "columns": {name: f"body.{name}" for name in ("text", "time", "agent")}}
}
"""For the formats that are not known by their content."""
