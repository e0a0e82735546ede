"""Any events, written in any supported spelling, read back the same."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memcurve_workloads.model import Event
from tests.workloads.files.samples import chatgpt_conversation, chatgpt_message, history, workbook, zipped

seeded = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])

# Left out: what the manual says is changed (CR, a byte-order mark, lone surrogates) and what XML cannot hold.
characters = st.sampled_from("\",;|\t\n\\ []{}'é€😀") | st.characters(categories=["L", "N", "P", "Zs"])
words = st.text(characters, min_size=1, max_size=20).filter(str.strip)
moments = st.integers(10**9, 4 * 10**9).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))
rows = st.fixed_dictionaries(
    {
        "text": words,
        "time": moments,
        "agent": st.sampled_from(["ana", "Rui Sá", "7"]),
        "session": st.sampled_from(["1", "b", "día 2"]),
        "source": st.sampled_from(["user", "assistant", "system", "tool"]),
    }
)
logs = st.lists(rows, min_size=1, max_size=6)
clocks = st.sampled_from(
    [
        datetime.isoformat,
        lambda time: time.astimezone(timezone(timedelta(hours=-3, minutes=-30))).isoformat(),
        lambda time: time.strftime("%Y/%m/%d %H:%M:%S"),
        lambda time: time.strftime("%d.%m.%Y %H:%M:%S"),
        lambda time: time.strftime("%b %d, %Y %I:%M:%S %p"),
        lambda time: time.strftime("%a, %d %b %Y %H:%M:%S GMT"),
        lambda time: int(time.timestamp()),
        lambda time: int(time.timestamp()) * 1000,
    ]
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
packings = st.sampled_from([bytes, gzip.compress, lambda data: zipped({"log": data})])


def saved(draw, text):
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return draw(packings)(text.encode(draw(encodings)))


def as_json(draw, items):
    style = {"ensure_ascii": draw(st.booleans()), "indent": draw(st.sampled_from([None, 2]))}
    if draw(st.booleans()):
        return saved(draw, json.dumps(items, **style))
    return saved(draw, "\n".join(json.dumps(item, **style) for item in items))


def table(draw, items):
    above = draw(st.sampled_from([[], [["My notes"], []]]))
    return [*above, list(items[0]), *(list(item.values()) for item in items), *[[]] * draw(st.integers(0, 2))]


def as_csv(draw, items):
    buffer = io.StringIO()
    delimiter, quoting = draw(st.sampled_from(",;\t|")), draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    csv.writer(buffer, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(table(draw, items))
    return saved(draw, buffer.getvalue())


def as_workbook(draw, items):
    return workbook(Notes=table(draw, items))


def expected(log):
    histories = {}
    for row in log:
        event = Event(row["text"], row["time"], row["session"], row["source"])
        histories.setdefault(row["agent"], []).append(event)
    return list(histories.values())


def found(workload):
    histories = (history(workload, number) for number in range(len(workload.lengths)))
    return [[event._replace(time=datetime.fromisoformat(event.time)) for event in events] for events in histories]


@pytest.mark.slow
@settings(seeded, max_examples=150)
@given(logs, clocks, st.sampled_from([as_csv, as_json, as_workbook]), st.data())
def test_events_read_back_the_same(load, log, clock, write, data):
    order = data.draw(st.permutations(list(log[0])))
    renamed = {column: f"my {column}" for column in data.draw(st.sets(st.sampled_from(order)))}
    case = data.draw(st.sampled_from([str.lower, str.upper, str.title]))
    timed = [row | {"time": clock(row["time"])} for row in log]
    items = [{case(renamed.get(column, column)): row[column] for column in order} for row in timed]
    assert found(load(write(data.draw, items), day_first=True, columns=renamed)) == expected(log)


@pytest.mark.slow
@seeded
@given(logs, clocks, st.sampled_from(["user", "user_id", "agent"]), st.data())
def test_messages_read_back_the_same(load, log, clock, user, data):
    messages = [
        {
            "role": row["source"],
            "content": data.draw(st.sampled_from([row["text"], [{"type": "text", "text": row["text"]}]])),
        }
        for row in log
    ]
    labels = [{user: row["agent"], "session_id": row["session"], "timestamp": clock(row["time"])} for row in log]
    whole = [label | message for label, message in zip(labels, messages, strict=True)]
    apart = [label | {"messages": [message]} for label, message in zip(labels, messages, strict=True)]
    items = data.draw(st.sampled_from([whole, apart, [{"messages": whole}]]))
    assert found(load(as_json(data.draw, items), day_first=True)) == expected(log)


@seeded
@given(st.lists(logs, min_size=1, max_size=3), st.booleans())
def test_lines_of_bare_lists_are_conversations(load, conversations, ensure_ascii):
    # Each opens differently, so that none is taken for a repeat of the one before.
    conversations = [[f"{n}{row['text']}" for row in log] for n, log in enumerate(conversations)]
    lists = [[{"role": "user", "content": text} for text in texts] for texts in conversations]
    sessions = {}
    for event in history(load("\n".join(json.dumps(item, ensure_ascii=ensure_ascii) for item in lists))):
        sessions.setdefault(event.session, []).append(event.text)
    assert list(sessions.values()) == conversations


@pytest.mark.slow
@seeded
@given(st.lists(logs, min_size=1, max_size=3), st.data())
def test_an_export_reads_back_the_same_whatever_its_order_and_its_other_branches(load, conversations, data):
    items, log = [], []
    for number, turns in enumerate(conversations, 1):
        messages = [chatgpt_message(row["source"], row["text"], time=row["time"].timestamp()) for row in turns]
        item = chatgpt_conversation(*messages, time=10**9 + number)
        for parent in data.draw(st.sets(st.sampled_from(list(item["mapping"])))):
            item["mapping"][f"beside {parent}"] = {"parent": parent, "message": chatgpt_message("user", "abandoned")}
        items.append(item | {"mapping": dict(data.draw(st.permutations(list(item["mapping"].items()))))})
        log += [row | {"agent": "", "session": str(number)} for row in turns]
    assert found(load(as_json(data.draw, data.draw(st.permutations(items))))) == expected(log)
