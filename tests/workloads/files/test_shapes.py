"""Files of any shape, read through a mapping."""

import json

import pyarrow
import pytest
from pyarrow import parquet

from memcurve_workloads.model import Event
from tests.workloads.files.samples import all_questions, history, texts, zipped

TICKETS = [
    {"comments": [{"by": "Cust", "body": "Oven?"}, {"by": "rep", "body": "Fixed."}], "id": 7, "org": {"name": "Ana"}},
    {"comments": [{"by": "cust", "body": None}, {"by": "cust", "body": "Flour?"}], "id": 8, "org": {"name": "Rui"}},
    {"id": 9},
]
COLUMNS = {"text": "body", "source": "by", "session": "../id", "agent": "../org.name"}
VALUES = {"source": {"cust": "user", "REP": "assistant"}}


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def said(workload, number=0):
    return [(event.source, event.text, event.session) for event in history(workload, number)]


@pytest.mark.parametrize(
    ("content", "records"),
    [
        (TICKETS, "comments"),
        (lines(TICKETS), "comments"),
        ({"next": [1], "data": {"tickets": TICKETS}, "count": 3}, "data.tickets.comments"),
        (lines([{"Tickets": TICKETS[:1]}, {"Tickets": TICKETS[1:]}]), "tickets[].comments[]"),
        (zipped({"1.json": lines(TICKETS[:1]), "2.json": lines(TICKETS[1:]), "a.csv": "x"}), "comments"),
    ],
)
def test_nested_records_take_columns_from_the_objects_around_them(load, content, records):
    workload = load(content, "question,evidence\nWhat?,4\n", records=records, columns=COLUMNS, values=VALUES)
    assert workload.store.agents == ["Ana", "Rui"]
    assert said(workload) == [("user", "Oven?", "7"), ("assistant", "Fixed.", "7")]
    assert [fact.text for fact in all_questions(workload)[0].gold] == ["Flour?"]
    assert workload.provenance.repairs["rows with no text, skipped"] == 1


@pytest.mark.parametrize(
    ("row", "path", "text"),
    [
        ({"a": {"B": "x"}}, "a.b", "x"),
        ({"gen_ai.prompt": {"0.content": "x"}}, "gen_ai.prompt.0.content", "x"),
        ({"a": [{"b": "x"}, {"b": "y"}]}, "a[0].b", "x"),
        ({"a": [{"b": "x"}, {"b": "y"}]}, "a.-1.b", "y"),
        ({"a": [{"b": "x"}, {"c": 1}, {"b": "y"}]}, "a.b", "x\ny"),
        ({"a": ["x", "y"]}, "a[]", "x\ny"),
        ({"a": json.dumps({"b": "x\ud800"})}, "a.b", "x\ufffd"),
    ],
)
def test_a_path_leads_through_objects_lists_and_json_in_a_string(load, row, path, text):
    workload = load([row], columns={"text": path})
    assert texts(workload) == [text]
    assert not any("ignored" in phrase for phrase in workload.provenance.repairs)


def test_a_cell_of_a_table_may_hold_json(load):
    table = 'payload,n\n"{""said"": ""Oven?"", ""who"": 7}",1\n'
    workload = load(table, columns={"text": "payload.said", "agent": "payload.who"})
    assert (texts(workload), workload.store.agents) == (["Oven?"], ["7"])


def test_paths_lead_into_the_structs_lists_and_maps_of_parquet(load, refusal, tmp_path):
    tags = pyarrow.array([[("user", "ana")]], pyarrow.map_(pyarrow.string(), pyarrow.string()))
    table = pyarrow.table({"turns": [[{"said": "Pão?".encode(), "raw": b"\xff"}]], "tags": tags})
    parquet.write_table(table, path := tmp_path / "calls")
    workload = load(path, records="turns", columns={"text": "said", "agent": "../tags.user"})
    assert (texts(workload), workload.store.agents) == (["Pão?"], ["ana"])
    assert "row 1, turns 1: text holds bytes that are not UTF-8" in refusal(
        path, records="turns", columns={"text": "raw"}
    )


def test_the_keys_of_an_object_may_name_the_agents(load):
    workload = load({"ana": [{"text": "a"}], "rui": ["b", "c"]}, records="*", columns={"agent": "*"})
    assert (workload.store.agents, workload.lengths) == (["ana", "rui"], (1, 2))


def test_nested_conversations_are_still_known_as_chats(load):
    chat = {"meta": {"who": "ana"}, "messages": [{"role": "customer", "content": "Oven?"}]}
    workload = load({"data": [chat]}, records="data", columns={"agent": "meta.who"})
    assert (workload.provenance.kind, workload.store.agents, texts(workload)) == ("chat", ["ana"], ["Oven?"])


def test_a_row_gives_two_events_and_either_finds_its_id(load):
    calls = "id,input,output\na,Oven?,Fixed.\nb,,Hello.\nc,Bye.,\nd,,\n"
    asked = {"set": [{"q": "What?", "gold": [{"row": row} for row in rows]} for rows in (["a"], ["a:reply", "b", "c"])]}
    mapped = {"question_records": "set", "question_columns": {"question": "q", "evidence": "gold.row"}}
    workload = load(calls, asked, columns={"text": "input", "reply": "output"}, **mapped)
    assert [event.source for event in history(workload)] == ["user", "assistant", "assistant", "user"]
    gold = [[fact.positions for fact in question.gold] for question in all_questions(workload)]
    assert gold == [[(0, 1)], [(1,), (2,), (3,)]]
    assert workload.questions(1, None) == []


def test_a_column_named_reply_is_no_event_until_it_is_mapped(load):
    assert texts(load("text,reply\na,b\n")) == ["a"]


def test_usual_words_for_a_source_are_understood_and_others_are_mapped(load):
    table = "text,source\na,Customer\nb,agent\nc,BOT\n"
    assert [event.source for event in history(load(table))] == ["user", "assistant", "assistant"]
    mapped = load(table, values={"source": {"agent": "tool", "*": "web"}})
    assert [event.source for event in history(mapped)] == ["web", "tool", "web"]


def test_rows_with_no_text_are_counted_and_keep_their_numbers(load, refusal):
    rows = [{"n": 1}, {"text": " "}, {"text": None}, {"text": "a"}]
    workload = load(rows, "question,evidence\nWhat?,4\n")
    assert (texts(workload), workload.provenance.repairs["rows with no text, skipped"]) == (["a"], 3)
    assert "A row with no text is no event" in refusal(rows, "question,evidence\nWhat?,2\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"records": "coments"}, 'options.records is "coments", and there are no objects'),
        ({"records": "comments"}, 'line 1, comments 1: there is no "text" among "by, body"'),
        ({"records": "comments", "columns": {"text": "body", "agent": "../org.nme"}}, 'agent is "../org.nme"'),
        ({"records": "comments", "columns": COLUMNS}, 'comments 1: source "Cust" is unknown'),
        ({"columns": {"text": "org"}}, "give the path to one"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused_at_its_place(refusal, options, message):
    assert message in refusal(lines(TICKETS), **options)


MEMORIES = [
    {"id": "m2", "memory": "Has a kiln", "created_at": "2025-04-14T09:00:00-07:00", "user_id": "ana", "run_id": "r"},
    {"id": "m3", "memory": "Is brief", "created_at": "2025-04-15T09:00:00Z", "agentId": "bot", "role": "assistant"},
    {"id": "m1", "memory": "Bakes rye", "created_at": "2025-04-13T09:00:00-07:00", "user_id": "ana", "metadata": {}},
]


@pytest.mark.parametrize(
    "dump",
    [
        MEMORIES,
        lines(MEMORIES),
        json.dumps({"results": MEMORIES, "relations": []}, indent=2),
        json.dumps({"results": [{"metadata": {"a": 1}} | one for one in MEMORIES]}),
        lines({"count": 3, "next": None, "results": page} for page in (MEMORIES[:1], MEMORIES[1:], [])),
    ],
)
def test_a_dump_of_mem0_is_read_in_order_of_time_with_its_ids(load, dump):
    workload = load(dump, "question,evidence\nWhat?,m2\n")
    assert (workload.provenance.details["format"], workload.store.agents) == ("mem0", ["ana", "bot"])
    assert history(workload) == [
        Event("Bakes rye", "2025-04-13T09:00:00-07:00", "default", "user"),
        Event("Has a kiln", "2025-04-14T09:00:00-07:00", "r", "user"),
    ]
    assert all_questions(workload)[0].gold[0].positions == (1,)


@pytest.mark.slow
def test_an_export_that_is_sorted_on_disk_may_be_long(load):
    assert load([{"id": n, "memory": "a", "user_id": "ana"} for n in range(21_000)]).lengths == (21_000,)


def test_agents_whose_accents_are_encoded_in_two_ways_are_pointed_out(load):
    repairs = load("agent,text\nZo\u00eb,a\nZoe\u0308,b\n").provenance.repairs
    assert repairs["agents named alike but for the form of their letters, kept apart"] == 1
