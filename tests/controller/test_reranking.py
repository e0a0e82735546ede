from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from memcurve.errors import InputError
from memcurve.launchers.reranking import reranked
from memcurve.models.reranker import note_reranker
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import PlanError, checked_plan
from memcurve_analysis.manifest import RerankerRecord
from memcurve_contract.client import Timed
from memcurve_contract.wire import Hit, RetrieveReply, RetrieveRequest
from memcurve_suites.api import CellFailedError
from tests.models.real_model import cross_encoder  # noqa: F401
from tests.models.scripted_gateway import scripted_gateway


@pytest.mark.parametrize(("k", "asked", "texts"), [(2, 3, "cb"), (5, 5, "cbade")])
def test_the_first_hits_are_the_same_for_any_k_and_the_time_is_added(k, asked, texts):
    def retrieve(request):
        assert request.k == asked
        return Timed(RetrieveReply(hits=[Hit(text=text) for text in "abcdefg"], answer="its own"), 7, 5)

    client = reranked(SimpleNamespace(retrieve=retrieve), 3, lambda _, given: list(enumerate([0.5] * len(given)))[::-1])
    found = client.retrieve(RetrieveRequest(agent="a", query="q", k=k, time="2025-01-01T00:00:00Z"))
    assert ("".join(hit.text for hit in found.reply.hits), found.reply.answer) == (texts, "its own")
    assert found.ms > 7 and found.ms - found.system_ms == pytest.approx(2)


def candidates(**keys):
    return resolve_candidates(checked_plan(keys, Path.cwd()), str)


def test_the_plans_number_is_for_all_but_controls_and_an_entrys_own_comes_first():
    own = [{"use": "sqlite-fts", "rerank": hits} for hits in (0, 5)]
    fused = {"name": "both", "fuse": ["sqlite-fts", "file-json"]}
    found = candidates(systems=["sqlite-fts", *own, fused, "null", "gold-evidence"], rerank=30)
    assert [one.params for one in found] == ["rerank=30", "", "rerank=5", "rerank=30", "", ""]
    assert [one.needs_reranker for one in found] == [True, False, True, True, False, False]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"systems": [{"use": "gold-evidence", "rerank": 5}]}, "is not reranked"),
        ({"systems": [{"name": "f", "fuse": ["recent", {"use": "sqlite-fts", "rerank": 5}]}]}, "not with a part"),
        ({"systems": ["sqlite-fts"], "rerank": 5, "suite": "load"}, "the load would pass it by"),
        ({"systems": ["sqlite-fts"], "rerank": -1}, "greater than or equal to 0"),
        ({"systems": ["sqlite-fts"], "models": {"reranker": {"url": "http://127.0.0.1"}}}, "unknown key"),
    ],
)
def test_what_cannot_be_reranked_is_refused(keys, why):
    with pytest.raises((PlanError, InputError)) as refusal:
        candidates(**keys)
    assert why in refusal.value.faults[0][1]


@pytest.mark.parametrize("identity", ["words", "other"])
def test_a_run_keeps_to_one_reranker(identity):
    manifest = SimpleNamespace(reranker=RerankerRecord(name="a", identity=identity, token_limit=8, device="cpu"))
    refusal = pytest.raises(CellFailedError, match="other files") if identity == "other" else nullcontext()
    with scripted_gateway() as gateway, refusal:
        note_reranker(gateway, manifest, load=True)


@pytest.mark.slow
def test_a_reranked_system_finds_the_answer_and_its_cost_is_reported(lab, cross_encoder):  # noqa: F811
    events = ["How many people live in Berlin? Many people ask.", "Berlin has 3,520,031 inhabitants.", "It rains."]
    rows = [f'e{n},2025-01-0{n + 1},"{text}"' for n, text in enumerate(events)]
    (lab.folder / "events.csv").write_text("\n".join(["id,time,text", *rows]))
    (lab.folder / "questions.csv").write_text("question,evidence\nHow many people live in Berlin?,e1")
    systems = ["sqlite-fts", {"name": "reranked", "use": "sqlite-fts", "rerank": 3}]
    files = {"workload": "events.csv", "questions": "questions.csv"}
    models = {"reranker": {"path": str(cross_encoder)}}
    finished = lab.run(systems=systems, k=1, stages=None, queries=None, no_text=True, models=models, **files)
    assert [finished.value(name, "recall@1") for name in ("sqlite-fts", "reranked")] == [0, 1]
    assert finished.value("reranked", "rerank_pairs") >= 2 and finished.value("reranked", "rerank_s") > 0
    assert {row["system"] for row in finished.rows(metric="rerank_s")} == {"reranked"}
    assert not finished.rows(metric="embedding_calls") and finished.manifest["embedder"] is None
    assert cross_encoder.name not in finished.manifest["reranker"]["name"]
    assert lab.memcurve("verify", lab.out).status == 0
