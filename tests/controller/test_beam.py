import ast
import json

import pytest

from memcurve_workloads.opening import open_workload
from tests.conftest import data_set
from tests.lab import planted
from tests.workloads.files.test_beam import CLASSES, SECRET, batch, write, write_chats

pytestmark = pytest.mark.slow

PICKY = """
from memcurve_adapters.memory import Memory, RefusalError
from memcurve_contract.wire import Hit


class Picky(Memory):
    held = {}

    def store(self, agent, events):
        if any(len(event.text) > 2000 for event in events):
            raise RefusalError("text: too long")
        self.held.setdefault(agent, []).extend(events)

    def retrieve(self, agent, query):
        return [Hit(text=event.text, event_ids=[event.id]) for event in self.held.get(agent, [])[: query.k]]

    def clear(self, agent):
        self.held.pop(agent, None)
"""


def test_sqlite_fts_gives_the_reference_figures(lab):
    finished = lab.run(systems=["sqlite-fts"], workload=str(data_set("beam-100K.tar.gz")), stages=None, queries=None)
    assert finished.value("sqlite-fts", "recall@10", events=5732, n=355) == pytest.approx(0.4002, abs=0.005)
    assert finished.value("sqlite-fts", "recall@10", slice="class=knowledge_update") == pytest.approx(0.7458, abs=0.02)


def test_the_ids_of_10m_resolve_across_its_plans(tmp_path):
    workload = open_workload(data_set("beam-10M-part.tar.gz"), None, tmp_path)
    gold = [question.gold for question in workload.questions(3214, None) if question.gold]
    workload.close()
    assert (workload.lengths, len(gold)) == ((3214,), 8)
    assert 2082 in {fact.positions[0] for facts in gold for fact in facts}


def test_no_label_reaches_a_system_and_a_run_without_text_keeps_its_scores(lab):
    transcript, folder = lab.folder / "transcript", write_chats(lab.folder / "in")
    systems, models = (
        [planted("spy", transcript=str(transcript)), "gold-evidence"],
        {"reader": "scripted", "judge": "scripted"},
    )
    finished = lab.run(systems=systems, workload=str(folder), stages=None, queries=30, models=models, no_text=True)
    assert finished.status == 0, finished.output
    told = transcript.read_text()
    assert not [label for label in (SECRET, "->->", "#", *CLASSES) if label in told]
    events = [ast.literal_eval(line.partition(" ")[2]) for line in told.splitlines() if " {" in line[:22]][1:]
    assert len(events) == 18 and not any(event["metadata"] for event in events)
    assert finished.row("gold-evidence", "beam_score", workload="beam-100k")["n"] == "30"
    assert not any(SECRET.encode() in path.read_bytes() for path in finished.out.glob("*.json*"))
    assert lab.memcurve("verify", finished.out).status == 0


def test_a_limit_on_length_is_a_stated_result_which_pieces_lift(lab):
    folder = write_chats(lab.folder / "in", [1])
    write(folder / "chats/100K/1/chat.json", [batch(0, "March-15-2024", "kiln " * 1000, "Yes.")])
    (system := lab.folder / "picky").mkdir()
    (system / "adapter.py").write_text(PICKY)
    (system / "system.yaml").write_text(
        json.dumps({"name": "picky", "summary": "Refuses long texts.", "verified": "real"})
    )
    plan = lab.plan(systems=[str(system)], workload=str(folder), stages=None, queries=None)
    note = (stopped := lab.memcurve("run", plan)).manifest["cells"][0]["note"]
    assert "too long" in note and "5,000 characters" in note and "--split" in note, stopped.output
    lab.out = lab.folder / "split"
    assert lab.memcurve("run", plan, "--split", "2k", "--out", lab.out).value("picky", "recall@10", events=4) == 1
