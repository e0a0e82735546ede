"""The suites' protocols, in one process, on a word-overlap memory that misbehaves as it is told."""

import json
import re
from collections import defaultdict
from contextlib import closing, nullcontext
from datetime import timedelta
from types import SimpleNamespace

import pytest

from memcurve_analysis.figures import StageView, Subject, retrieval
from memcurve_analysis.samples import QuerySample, ReturnedHit, StageSample
from memcurve_contract import wire
from memcurve_contract.client import Timed
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import prepare_script
from memcurve_suites.common.tracing import Tracer
from memcurve_suites.scaling.figures import miss_figures
from memcurve_suites.scaling.protocol import Scaling
from memcurve_workloads.opening import open_workload
from memcurve_workloads.synthetic import SyntheticWorld

K = 10


def words(text):
    return set(re.findall(r"\w+", text.lower()))


class Store:
    """Stands where the client would, so that no process is started."""

    def __init__(self, *, keeps=lambda number: True, shown=lambda hit: hit, capabilities=(), **info):
        self.keeps, self.shown, self.held, self.stored, self.searches = keeps, shown, defaultdict(list), 0, []
        self.about = wire.Info(contract=1, name="store", version="1", capabilities=list(capabilities), **info)

    def rank(self, held, request):
        asked = words(request.query)
        return [event for event, own in sorted(held, key=lambda one: -len(asked & one[1])) if asked & own]

    def hit(self, event):
        return wire.Hit(text=event.text, event_ids=[event.id])

    def store(self, agent, events):
        self.held[agent] += [(event, words(event.text)) for event in events]

    def store_encoded(self, agent, events):
        numbered = enumerate(map(wire.Event.model_validate_json, events), self.stored)
        self.store(agent, [event for number, event in numbered if self.keeps(number)])
        self.stored += len(events)
        return Timed(wire.StoreReply(stored=len(events)), 1, None)

    def retrieve(self, request):
        self.searches.append(request)
        found = self.rank(self.held[request.agent], request)[: request.k]
        return Timed(wire.RetrieveReply(hits=[self.shown(self.hit(event)) for event in found]), 1, None)

    def list_memories(self, agent, cursor):
        memories = [wire.ListedMemory(id=one.id, text=one.text, event_ids=[one.id]) for one, _ in self.held[agent]]
        return Timed(wire.ListReply(memories=memories), 1, None)

    def clear(self, agent):
        self.held.pop(agent)

    def snapshot_size(self):
        return Timed(wire.SizeReply(components=[]), 1, None)

    def info(self):
        return Timed(self.about, 1, None)


def prepare(workload, stages, folder, queries=40):
    keys = {"queries": queries, "warmups": 0, "seed": 0, "spool": folder / "spool"}
    return prepare_script(workload, stages, advance=lambda _: None, **keys)


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return prepare(SyntheticWorld(0), [150, 400], tmp_path_factory.mktemp("script"))


def of_texts(folder, texts, questions):
    events = [{"id": f"e{number}", "text": text} for number, text in enumerate(texts)]
    asked = [{"question": text, "evidence": [f"e{number}"]} for text, number in questions.items()]
    for name, lines in ("events.jsonl", events), ("questions.jsonl", asked):
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    with closing(open_workload(folder / "events.jsonl", folder / "questions.jsonl", folder)) as workload:
        return prepare(workload, [len(texts)], folder, None)


def measure(store, script, kind=""):
    """Each stage's figures over all questions, by metric."""
    samples, stages = [], []
    subject = Subject(run="", suite="scaling", workload="", system="", params="", repeat=1, k=K, workload_kind=kind)

    def finish_stage(stage):
        view = StageView(subject, stage, [*samples, StageSample(stage=stage, agents=1, events=stage)])
        figures = [
            figure for family in (retrieval.figures, retrieval.authors_figures, miss_figures) for figure in family(view)
        ]
        stages.append({one.metric: one for one in figures if one.slice in ("all", "first=unknown")})

    cell = SimpleNamespace(
        client=store,
        info=store.about,
        agent_salt="",
        timed=True,
        uses_embeddings=lambda: False,
        phase=lambda *_, **__: nullcontext(lambda _: None),
        serving=lambda *_: nullcontext(),
        record=samples.append,
        record_memory=lambda *_: None,
        record_size=lambda *_: None,
        finish_stage=finish_stage,
    )
    Scaling(cell, script, K, CommonOptions(idle_s=0, single_writes=0, structured=False, probe_s=0)).run()
    store.queries = [sample for sample in samples if isinstance(sample, QuerySample)]
    return stages


def with_ids(ids):
    return lambda hit: hit.model_copy(update={"event_ids": ids(hit)})


@pytest.mark.parametrize(
    "ids",
    [lambda hit: [], lambda hit: ["row-" + hit.event_ids[0]], lambda hit: hit.event_ids * (len(hit.text) % 10 == 0)],
    ids=["none", "its own", "one in ten"],
)
def test_the_same_texts_score_the_same_whatever_became_of_their_ids(script, ids):
    for sound, lossy in zip(measure(Store(), script), measure(Store(shown=with_ids(ids)), script), strict=True):
        assert sound["recall@10"].value > 0.5 and retrieval.UNTRACED not in sound
        assert lossy.pop(retrieval.UNTRACED).value == 0
        assert lossy == sound


def test_rewritten_hits_without_ids_give_no_recall_and_say_how_many_they_are(script):
    def rewritten(hit):
        return hit if len(hit.text) % 2 else wire.Hit(text=f"I recall: {hit.text}")

    *_, figures = measure(store := Store(shown=rewritten), script, "longmemeval")
    hits = [hit for query in store.queries if (query.stage, query.purpose) == (400, "measured") for hit in query.hits]
    assert figures[retrieval.UNTRACED].value == sum(hit.text.startswith("I recall") for hit in hits) / len(hits)
    for metric in ("recall@1", "recall@10", "hit@10", "mrr@10", "ndcg@10", "precision@10", "recall_any@10"):
        assert (figures[metric].value, figures[metric].outcome) == (None, "not_measurable")
    assert "miss_first_share" not in figures and figures["answer_in_context"].value > 0.5


def test_invented_text_below_the_first_hit_leaves_recall_at_1_as_it_was_and_raises_no_other(script):
    class Inventing(Store):
        def retrieve(self, request):
            hits = super().retrieve(request).reply.hits[:1]
            return Timed(wire.RetrieveReply(hits=hits and [*hits, wire.Hit(text="Who knows?")]), 1, None)

    (*_, sound), (*_, inventing) = measure(Store(), script), measure(Inventing(), script)
    assert inventing["recall@1"] == sound["recall@1"]
    assert inventing["recall@10"].value is None
    assert f"from {sound['recall@1'].value:.3f} to" in inventing["recall@10"].note


def test_a_text_that_was_stored_twice_earns_only_what_holds_for_either_copy(tmp_path):
    twice = of_texts(tmp_path, ["Aldo keeps bees.", "Bria grows plums.", "Aldo keeps bees."], {"Aldo?": 2})
    (figures,) = measure(Store(shown=with_ids(lambda hit: [])), twice)
    assert (figures["recall@10"].value, figures["precision@10"].value) == (1, 0.1)
    assert figures["recall@1"].value is None


def test_only_what_this_agent_has_stored_so_far_is_traced(script):
    events = script.events_at(0, 400, range(400))
    early = {events[at]["text"] for at in range(150)}
    later = next(events[at] for at in range(150, 400) if events[at]["text"] not in early)
    hits = [
        ReturnedHit(text=later["text"], event_ids=[later["id"]]),
        ReturnedHit(text=f" {events[0]['text']}\n", event_ids=[]),
        ReturnedHit(text=" ", event_ids=[]),
    ]
    Tracer(script, 150).trace(hits, 0)
    assert [hit.traced for hit in hits] == ["no", "by_text", None]
    assert hits[1].event_ids == [events[0]["id"]]


@pytest.mark.parametrize("capabilities", [[], ["list"]], ids=["by search", "by its list"])
def test_dropped_writes_are_shown_at_each_stage(script, capabilities):
    for figures in measure(Store(keeps=lambda number: number % 3, capabilities=capabilities), script):
        low, high = figures[retrieval.GONE].interval
        assert 0.1 < low < 1 / 3 < high < 0.6 and "design" not in figures[retrieval.GONE].note
    assert [figures[retrieval.GONE].value for figures in measure(Store(capabilities=capabilities), script)] == [0, 0]


def test_a_short_history_is_checked_whole(tmp_path):
    texts = [f"{name} keeps locker {number}." for number, name in enumerate("ABCDEFGHIJKL")]
    (figures,) = measure(Store(keeps=lambda number: number % 3), of_texts(tmp_path, texts, {"B?": 1}))
    assert (figures[retrieval.GONE].value, figures[retrieval.GONE].n, figures[retrieval.GONE].interval) == (
        1 / 3,
        12,
        None,
    )


class NewestFirst(Store):
    def rank(self, held, request):
        return [event for event, _ in reversed(held)]


class Fading(Store):
    def rank(self, held, request):
        asked = words(request.query)
        scores = {event.id: len(asked & own) + place / 8 for place, (event, own) in enumerate(held)}
        return sorted((event for event, _ in held), key=lambda event: -scores[event.id])


@pytest.mark.parametrize("kind", [NewestFirst, Fading])
def test_an_event_that_search_ranks_low_is_not_called_gone(script, kind):
    *_, figures = measure(kind(), script)
    assert (figures[retrieval.GONE].value, figures[retrieval.GONE].outcome) == (None, "not_measurable")
    assert measure(kind(capabilities=["list"]), script)[-1][retrieval.GONE].value == 0


def test_a_filter_finds_what_search_ranks_low(script):
    class Filtering(NewestFirst):
        def rank(self, held, request):
            limits, ranked = request.filter, super().rank(held, request)
            return [
                one for one in ranked if not limits or timedelta(0) <= one.time - limits.after < timedelta(seconds=1)
            ]

    assert measure(Filtering(capabilities=["filter"]), script)[-1][retrieval.GONE].value == 0


def test_a_list_that_leaves_out_what_search_finds_proves_nothing(script):
    class Capped(Store):
        def list_memories(self, agent, cursor):
            return Timed(wire.ListReply(memories=super().list_memories(agent, cursor).reply.memories[:20]), 1, None)

    assert measure(Capped(capabilities=["list"]), script)[-1][retrieval.GONE].value == 0


def test_forgetting_by_design_is_named(script):
    class Window(NewestFirst):
        def rank(self, held, request):
            return super().rank(held[-200:], request)

    early, late = (figures[retrieval.GONE] for figures in measure(Window(forgets_by_design=True), script))
    assert (early.value, early.note) == (0, "")
    assert late.interval[0] < 0.5 < late.interval[1] and late.note == "it forgets by design"
    nothing = measure(Store(keeps=lambda number: False, keeps_nothing=True), script)[-1][retrieval.GONE]
    assert (nothing.value, nothing.note) == (1, "it forgets by design")


def test_a_system_with_a_list_is_asked_nothing_more(script):
    measure(store := Store(capabilities=["list"]), script)
    assert [request.query for request in store.searches[4:]] == [query.question for query in store.queries]


def test_a_system_that_strengthens_what_it_returns_is_searched_only_after_its_last_question(script):
    class Strengthening(Store):
        def hit(self, event):
            return super().hit(event).model_copy(update={"score": len(self.searches)})

    store = Strengthening()
    early, late = (figures[retrieval.GONE] for figures in measure(store, script))
    assert (early.outcome, late.value) == ("not_measurable", 0)
    first_of_late = next(query for query in store.queries if query.stage == 400).question
    between = store.searches[4 + len(script.stages[0].questions) :]
    assert [request.k for request in between[:2]] == [1, 1] and between[2].query == first_of_late
