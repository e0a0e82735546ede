import json
import tarfile
from collections import Counter
from contextlib import closing

import pyarrow as pa
import pytest
from pyarrow import parquet

from memcurve_analysis.intervals import CLUSTERS_NEEDED
from memcurve_workloads.datasets import data_sets
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import FileOptions, open_filler, open_workload

CLASSES = data_sets()["beam"].authors.classes
SECRET = "zebra"
"""In every label and description."""


def batch(first, date, *texts):
    messages = [
        {"role": "assistant" if n % 2 else "user", "id": first + n, "content": text} for n, text in enumerate(texts)
    ]
    messages[0] |= {"time_anchor": date, "index": SECRET, "question_type": SECRET}
    return {"batch_number": 1, "turns": [messages[:2], messages[2:]], "time_anchor": None}


def batches(name):
    return [
        batch(0, "March-15-2024", f"My kiln is in {name} ->-> 1,N/A {SECRET}", "Glaze it? ->->  1,2", "No.", "Good."),
        batch(4, "April-02-2024", f"I sold the kiln of {name}", "A pity."),
    ]


def questions(**evidence):
    def one(kind):
        ids = {} if kind == "abstention" else {"source_chat_ids": evidence.get(kind, [0])}
        return {
            "question": "Where is my kiln?",
            "answer": SECRET,
            "rubric": [f"LLM response should state: {SECRET}"],
        } | ids

    return {kind: [one(kind), one(kind)] for kind in CLASSES}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1))


def write_chats(folder, names=(1, 2, 10), size="100K", **evidence):
    for name in names:
        write(folder / f"chats/{size}/{name}/chat.json", batches(name))
        write(folder / f"chats/{size}/{name}/probing_questions/probing_questions.json", questions(**evidence))
        write(folder / f"chats/{size}/{name}/topic.json", {"text": SECRET})
    return folder


def write_rows(path, chats):
    described = {"narratives": SECRET, "user_profile": {"user_info": SECRET}, "probing_questions": repr(questions())}
    rows = [{"conversation_id": str(name), "chat": chat, **described} for name, chat in chats.items()]
    parquet.write_table(pa.Table.from_pylist(rows), path)
    return path


def flat(name):
    return [[message for turn in one["turns"] for message in turn] for one in batches(name)]


@pytest.fixture
def read(tmp_path):
    def read(path, **options):
        with closing(open_workload(path, None, tmp_path / "scratch", **options)) as workload:
            histories = [list(workload.events(n, 0, length)) for n, length in enumerate(workload.lengths)]
            return histories, workload.questions(max(workload.lengths), None), workload.provenance

    return read


def gold(asked, kind):
    return [fact.positions[0] for fact in next(one for one in asked if one.question_class == kind).gold]


def test_a_folder_an_archive_and_the_hubs_file_read_alike(tmp_path, read):
    folder = write_chats(tmp_path / "repository")
    write(folder / "chats/100K/1/chat_trunecated.json", batches(1)[:1])
    with tarfile.open(archive := tmp_path / "beam.tar.gz", "w:gz") as tar:
        tar.add(folder / "chats", "chats")
    hub = write_rows(tmp_path / "100K-00000-of-00001.parquet", {name: flat(name) for name in (1, 2, 10)})
    histories, asked, provenance = read(folder)
    for other in archive, hub, folder / "chats/100K":
        assert read(other)[:2] == (histories, asked) and read(other)[2].name == "beam-100k"
    assert [event.text for event in histories[2][:2]] == ["My kiln is in 10", "Glaze it?"]
    assert [(event.time[:10], event.session, event.source) for event in histories[0][3:5]] == [
        ("2024-03-15", "1", "assistant"),
        ("2024-04-02", "2", "user"),
    ]
    assert (asked[0].id, asked[0].answerable, asked[0].rubric) == ("1#abstention#0", False, (SECRET,))
    assert provenance.details["licence"] == "CC BY-SA 4.0"
    for one in folder / "chats/100K/1", folder / "chats/100K/1/chat.json":
        assert read(one)[:2] == (histories[:1], asked[:20])


def test_evidence_is_every_id_however_it_is_nested(tmp_path, read):
    evidence = {
        "knowledge_update": {"original_info": [0], "updated_info": [4]},
        "event_ordering": [2, [4, 2], "--"],
        "summarization": [],
        "temporal_reasoning": [1, 6],
    }
    _, asked, provenance = read(write_chats(tmp_path / "in", [1], **evidence))
    assert [gold(asked, kind) for kind in list(evidence)[:3]] == [[0, 4], [2, 4], []]
    assert "temporal_reasoning" not in {one.question_class for one in asked}
    assert provenance.repairs["questions whose evidence lies past the end of their chat, left out"] == 2


def test_an_id_that_two_messages_have_is_no_gold(tmp_path, read):
    folder = write_chats(tmp_path / "in", [1], summarization=[0, 3])
    write(folder / "chats/100K/1/chat.json", [batches(1)[0], batch(3, "no date", "Again", " ")])
    histories, asked, _ = read(folder)
    assert (len(histories[0]), gold(asked, "summarization"), gold(asked, "knowledge_update")) == (5, [], [0])
    assert histories[0][-1].time == histories[0][0].time


def test_the_plans_of_10m_are_one_chat_in_each_of_their_forms(tmp_path, read):
    def plans(second):
        return [batch(0, "March-01-2025", "a", "b")], [batch(second, "July-16-2024", "c", "d")]

    chat = write_chats(tmp_path / "in", [4], "10M", summarization=[3]) / "chats/10M/4"
    (chat / "chat.json").unlink()
    for number, plan in enumerate(plans(0)):
        write(chat / f"plan-{number}/chat.json", plan)
    histories, asked, _ = read(chat)
    assert [event.text for event in histories[0]] == list("abcd") and gold(asked, "summarization") == [3]
    assert asked[0].time.startswith("2025-03-01")

    write(chat / "chat.json", whole := [{f"plan-{n}": plan} for n, plan in enumerate(plans(2), 1)])
    assert read(chat)[:2] == (histories, asked)
    assert read(write_rows(tmp_path / "10M-00000-of-00002.parquet", {4: whole}))[0] == histories

    (chat / "chat.json").unlink()
    (chat / "plan-1").rename(chat / "plan-2")
    with pytest.raises(WorkloadError, match="plan-1 is missing"):
        read(chat)


def test_faults_are_named_with_their_place(tmp_path, read):
    folder = write_chats(write_chats(tmp_path / "in", [1]), [2], "500K")
    with pytest.raises(WorkloadError, match="sizes 100K and 500K"):
        read(folder)
    write(chat := folder / "chats/500K/2/chat.json", [batch(0, "March-15-2024", "a", 7)])
    with pytest.raises(WorkloadError, match=r'chat "2", batch 1: 2\.content'):
        read(chat.parent)
    with pytest.raises(WorkloadError, match=r"probing_questions\.json is not beside it"):
        read(chat.rename(tmp_path / "alone.json"))


@pytest.mark.parametrize(("queries", "chats"), [(10, 5), (25, 5), (40, 5), (100, 5), (101, 6), (130, 7)])
def test_a_slice_is_balanced_and_stores_the_fewest_chats_that_give_a_verdict(tmp_path, read, queries, chats):
    histories, asked, _ = read(write_chats(tmp_path / "in", range(1, 8)), queries=queries)
    assert len({one.history for one in asked if one.gold}) >= CLUSTERS_NEEDED
    counts = Counter(one.question_class for one in asked)
    assert (len(histories), len(asked), len(counts)) == (chats, queries, 10)
    assert max(counts.values()) - min(counts.values()) <= 1
    assert all(histories[one.history][0].text == f"My kiln is in {one.id.split('#')[0]}" for one in asked)


def test_it_pools_mixes_and_fills(tmp_path, read):
    folder, log = write_chats(tmp_path / "in"), tmp_path / "log.csv"
    log.write_text("text\nA line of a log\n")
    for (history,), asked, _ in read(folder, pool=True), read(log, mix=folder):
        assert len(asked) == 54 and all(one.rubric for one in asked)
        assert all(history[one.gold[0].positions[0]].text.endswith(one.id.split("#")[0]) for one in asked)
    with (
        closing(open_workload(folder, None, tmp_path, queries=10)) as real,
        closing(open_filler(folder, real, tmp_path, FileOptions())) as filler,
    ):
        assert filler.most(0) == 12
