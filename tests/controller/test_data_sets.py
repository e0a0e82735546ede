import ast
import gzip
import json
import re

import pytest

from tests.lab import ROOT, planted
from tests.models.real_model import minilm  # noqa: F401

pytestmark = pytest.mark.slow


def test_sqlite_fts_gives_the_reference_figures_on_locomo(lab, locomo_file):
    finished = lab.run(systems=["sqlite-fts"], workload=str(locomo_file), stages=None, queries=None)
    for metric, reference in {"recall@5": 0.468, "recall@10": 0.558, "mrr@10": 0.399, "ndcg@10": 0.420}.items():
        row = finished.row("sqlite-fts", metric, stage=689, agents=10, events=5882, n=1536)
        assert float(row["value"]) == pytest.approx(reference, abs=0.002)
    adversarial = finished.value("sqlite-fts", "recall@10", slice="class=adversarial", n=446)
    assert adversarial == pytest.approx(0.666, abs=0.002)


def test_file_vector_gives_the_reference_figure_on_locomo(lab, locomo_file, minilm):  # noqa: F811
    finished = lab.run(systems=["file-vector"], workload=str(locomo_file), stages=None, queries=None)
    assert finished.value("file-vector", "recall@10", n=1536) == pytest.approx(0.454, abs=0.002)
    assert finished.value("file-vector", "embedding_cut_share") == 0
    assert finished.manifest["embedder"]["token_limit"] == 256


def test_no_label_or_original_id_of_longmemeval_reaches_a_system(lab, longmemeval_file):
    transcript = lab.folder / "transcript"
    systems = [planted("spy", transcript=str(transcript))]
    finished = lab.run(systems=systems, workload=str(longmemeval_file), stages=None, queries=None)
    assert finished.status == 0, finished.output
    assert finished.row("spy", "error_rate")["n"] == "30"

    instances = json.loads(gzip.decompress(longmemeval_file.read_bytes()))
    told = transcript.read_text()
    labels = {"has_answer"} | {instance[key] for instance in instances for key in ("question_id", "question_type")}
    labels |= {session for instance in instances for session in instance["haystack_session_ids"]}
    assert not labels & set(re.findall(r"[\w-]+", told))

    turns = {turn["content"] for i in instances for session in i["haystack_sessions"] for turn in session}
    events = [ast.literal_eval(line.partition(" ")[2]) for line in told.splitlines() if " {" in line[:22]][1:]
    assert len(events) == finished.manifest["workload"]["stages"][0]["events"]
    for event in events:
        assert re.fullmatch("e[0-9a-f]{16}s[0-9a-f]{16}", event["id"] + event["session"])
        assert event["text"] in turns and event["metadata"] == {}


def test_a_users_own_files_run_whole_and_stages_beyond_them_are_named(lab):
    folder = ROOT / "examples/own-data"
    files = {"workload": str(folder / "events.csv"), "questions": str(folder / "questions.csv")}
    finished = lab.run(systems=["sqlite-fts"], stages=["1k", "10k"], queries=None, **files)
    assert finished.status == 0 and "in place of 1k, 10k" in finished.output
    (stage,) = finished.manifest["workload"]["stages"]
    assert stage["questions"] == len((folder / "questions.csv").read_text().splitlines()) - 1
    assert finished.value("sqlite-fts", "recall@10", workload="events.csv") > 0
