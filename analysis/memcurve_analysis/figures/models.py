"""What a system spent at the model gateway."""

from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.samples import ModelSample


def figures(view: StageView) -> Iterator[Figure]:
    metered = [sample for sample in view.of(ModelSample) if sample.phase != "warm"]
    if not metered or view.end.outcome != "ok":
        return
    yield from _spending(metered, ALL)
    for sample in metered:
        yield from _spending([sample], join_pairs({"phase": sample.phase}))
        if sample.phase == "ingest":
            yield Figure("embedding_s", sample.model_s, n=sample.texts)
            yield Figure("embedding_cache_misses", sample.cache_misses, n=sample.texts)
    yield _cut_share([sample for sample in view.so_far(ModelSample) if sample.phase == "warm"])
    ram = metered[-1].gateway_ram_bytes
    yield (
        absent("shared_ram_bytes", "the gateway's RAM was not read") if ram is None else Figure("shared_ram_bytes", ram)
    )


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
