"""What was spent on embeddings, reranking and chat at one stage, phase by phase."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.samples import ChatCost, ChatSample, LedgerPhase, ModelSample

_NO_COUNT = "the model's server counts no tokens"
_NO_PRICE = "the plan gives the model no price, or its server counts no tokens"
_SERVES = {"ingest": "event", "retrieve": "question", "read": "question", "judge": "question"}


def figures(view: StageView) -> Iterator[Figure]:
    metered = [sample for sample in view.of(ModelSample) if sample.phase != "warm"]
    if not metered or view.end.outcome != "ok":
        return
    reranked = [sample.reranking for sample in metered if sample.reranking]
    if pairs := sum(one.texts for one in reranked):
        yield Figure("rerank_s", sum(one.model_s for one in reranked), n=pairs)
        yield Figure("rerank_pairs", pairs, n=sum(one.calls for one in reranked))
        yield Figure("rerank_tokens", sum(one.tokens for one in reranked), n=pairs)
        yield Figure("rerank_cut_share", sum(one.cut_texts for one in reranked) / pairs, n=pairs)
    if any(sample.calls or not sample.reranking for sample in metered):
        yield from _embedding(view, metered)
    ram = metered[-1].gateway_ram_bytes
    yield (
        absent("shared_ram_bytes", "the gateway's RAM was not read") if ram is None else Figure("shared_ram_bytes", ram)
    )


def _embedding(view: StageView, metered: list[ModelSample]) -> Iterator[Figure]:
    yield from _spending(metered, ALL)
    for phase in dict.fromkeys(sample.phase for sample in metered):
        own = [sample for sample in metered if sample.phase == phase]
        yield from _spending(own, join_pairs({"phase": phase}))
        if phase == "ingest":
            texts = sum(sample.texts for sample in own)
            yield Figure("embedding_s", sum(sample.model_s for sample in own), n=texts)
            yield Figure("embedding_cache_misses", sum(sample.cache_misses for sample in own), n=texts)
    yield _cut_share([sample for sample in view.so_far(ModelSample) if sample.phase == "warm"])


def _spending(samples: list[ModelSample], name: str) -> Iterator[Figure]:
    texts = sum(sample.texts for sample in samples)
    yield Figure("embedding_calls", sum(sample.calls for sample in samples), n=texts, slice=name)
    if any(sample.tokens is None for sample in samples):
        yield replace(absent("embedding_tokens", "the model's server counts no tokens"), slice=name)
    else:
        yield Figure("embedding_tokens", sum(sample.tokens or 0 for sample in samples), n=texts, slice=name)


def _cut_share(warmed: list[ModelSample]) -> Figure:
    texts = sum(sample.texts for sample in warmed)
    # A server that has refused one long text is known not to cut any unseen.
    if not texts or all(sample.cut_texts is None for sample in warmed):
        return absent("embedding_cut_share", "the model's server does not say which texts it cuts")
    return Figure("embedding_cut_share", sum(sample.cut_texts or 0 for sample in warmed) / texts, n=texts)


def ledger_figures(view: StageView) -> Iterator[Figure]:
    """Also of a stage that was cut short, since its spending is no less real."""
    samples = view.of(ChatSample)
    slices = {ALL: samples} | {
        join_pairs({"phase": phase}): [one for one in samples if one.phase == phase] for phase in get_args(LedgerPhase)
    }
    for name, own in slices.items():
        if not own:
            continue
        rows = list(_totals(own))
        if name != ALL and view.end.outcome == "ok":
            rows += _rates(own)
        scripted = any(one.scripted and one.paid.calls + one.cached.calls for one in own)
        cut = "until the stage was cut short" if view.end.outcome != "ok" else ""
        for row in rows:
            yield replace(row if row.value is None else row.by_model(scripted=scripted).noted(cut), slice=name)


def _totals(samples: Sequence[ChatSample]) -> Iterator[Figure]:
    paid, both = [one.paid for one in samples], _answered(samples)
    calls, paid_calls = sum(cost.calls for cost in both), sum(cost.calls for cost in paid)
    yield Figure("chat_calls", calls, n=calls)
    yield _total("chat_prompt_tokens", (cost.prompt_tokens for cost in both), calls, _NO_COUNT)
    yield _total("chat_completion_tokens", (cost.completion_tokens for cost in both), calls, _NO_COUNT)
    yield Figure("chat_s", sum(cost.seconds for cost in both), n=calls).taken_at(one.concurrency for one in samples)
    yield _total("chat_usd", (cost.usd for cost in both), calls, _NO_PRICE)
    yield Figure("chat_cached_calls", calls - paid_calls, n=calls)
    yield _total("chat_paid_tokens", _tokens(paid), paid_calls, _NO_COUNT)
    yield _total("chat_paid_usd", (cost.usd for cost in paid), paid_calls, _NO_PRICE)
    yield Figure("chat_requests", sum(one.requests for one in samples), n=paid_calls)
    yield Figure("chat_refused_calls", sum(one.refused for one in samples), n=calls)


def _rates(samples: Sequence[ChatSample]) -> Iterator[Figure]:
    unit, served = _SERVES.get(samples[0].phase), sum(one.served for one in samples)
    if unit and served:
        both = _answered(samples)
        for total in (
            _total(f"chat_tokens_per_{unit}", _tokens(both), served, _NO_COUNT),
            _total(f"chat_usd_per_{unit}", (cost.usd for cost in both), served, _NO_PRICE),
        ):
            yield total if total.value is None else replace(total, value=total.value / served)


def _answered(samples: Sequence[ChatSample]) -> list[ChatCost]:
    return [cost for one in samples for cost in (one.paid, one.cached)]


def _tokens(costs: Sequence[ChatCost]) -> Iterator[int | None]:
    return (count for cost in costs for count in (cost.prompt_tokens, cost.completion_tokens))


def _total(metric: str, parts: Iterable[float | None], n: int, if_unknown: str) -> Figure:
    values = list(parts)
    return absent(metric, if_unknown) if None in values else Figure(metric, sum(filter(None, values)), n=n)
