"""Whether what each question is said to have packed follows from its ranking."""

from collections.abc import Iterator, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import Packed, QuerySample, Sample
from memcurve_analysis.texts import hit_tokens
from memcurve_suites.budget.evidence import frozen_rankings, packings
from memcurve_suites.budget.packing import SEPARATOR_TOKENS


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    budgets = manifest.plan["options"]["budget"]["budgets"]
    for stage in manifest.workload.stages:
        for query, ranking in frozen_rankings(samples, stage.stage):
            if [packed.budget for packed in query.packed] != budgets:
                holds = False
            elif manifest.plan.get("no_text"):
                holds = all(_is_possible(packed, query, cell) for packed in query.packed)
            else:
                holds = all(map(_agrees, query.packed, packings(query, ranking, budgets)))
            if not holds:
                yield f"what question {query.question_id} packed does not follow from its hits and the plan's budgets"
                return


def _agrees(stored: Packed, again: Packed) -> bool:
    """What earlier rules of matching found cannot be worked out again."""
    unchecked = {"answer_found", "matcher"} if stored.matcher < again.matcher else set()
    return stored.model_dump(exclude=unchecked) == again.model_dump(exclude=unchecked)


def _is_possible(packed: Packed, query: QuerySample, cell: CellRecord) -> bool:
    """All that can be told without the text. A history control's events are not among its hits."""
    if cell.control and not query.hits:
        return 0 <= packed.tokens <= packed.budget
    offered = sum(hit_tokens(hit) + SEPARATOR_TOKENS for hit in query.hits)
    return 0 <= packed.tokens <= min(packed.budget, offered) and packed.passages <= len(query.hits)
