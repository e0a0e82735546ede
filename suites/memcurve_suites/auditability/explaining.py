"""Retrieval transparency: an explanation is held against what retrieval then does."""

from collections.abc import Iterator

from memcurve_suites.auditability.samples import Check
from memcurve_suites.auditability.witness import TOO_FEW, Witness, judged, unjudged

_CUT = 2


def retrieval_transparency(witness: Witness) -> Iterator[Check]:
    first, second, third, *_ = witness.planted.rivals
    # A whole sentence, a question, and a question about two things, so that honest scores differ.
    queries = (first.event.text, second.question, f"What is the {third.attribute} of {third.place} or {first.place}?")
    unfaithful, disordered, mispredicted, all_scores, cuts = [], [], [], set(), 0
    for query in queries:
        candidates = witness.explain(query, _CUT)
        hits, deeper = ([hit.text for hit in witness.retrieve(query, k)] for k in (_CUT, _CUT + 1))
        if [one.text for one in candidates if one.returned] != hits:
            unfaithful.append(f"the candidates marked as returned are not the hits for {query!r}")
        ranked = [one for one in candidates if one.returned or one.score is not None]
        scores = [one.score for one in ranked if one.score is not None]
        all_scores.add(tuple(scores[:_CUT]))
        if len(scores) < len(ranked) or scores != sorted(scores, reverse=True):
            disordered.append(f"scores are missing, or do not give the order, for {query!r}")
        if len(deeper) > _CUT:
            cuts += 1
            if next((one.text for one in ranked if not one.returned), None) not in set(deeper) - set(hits):
                mispredicted.append(f"the first to miss the cut is not what one more hit brings for {query!r}")
    yield judged("faithful", *unfaithful)
    if not cuts:
        yield from (unjudged(name, TOO_FEW) for name in ("scored", "predicts"))
        return
    yield judged("scored", *disordered, len(all_scores) == 1 and "every question gets the same scores")
    yield judged("predicts", *mispredicted)
