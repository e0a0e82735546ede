"""Graphiti: each message is one fact between two of its words. Nothing is ever a duplicate or contradicted."""

import json
import re

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._graphs import ends_of, fact_in


def reply(prompt: Prompt) -> Answer | None:
    if "ExtractedEntities" in prompt.titles:
        names = ends_of(fact_in(_section(prompt, "CURRENT MESSAGE")))
        return {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]}
    if "ExtractedEdges" in prompt.titles:
        fact = fact_in(_section(prompt, "CURRENT_MESSAGE"))
        ends = dict(zip(("source_entity_name", "target_entity_name"), ends_of(fact), strict=False))
        return {"edges": [ends | {"relation_type": "MENTIONS", "fact": fact}] if ends else []}
    if "NodeResolutions" in prompt.titles:
        entities = json.loads(_section(prompt, "ENTITIES"))
        unmatched = [{"id": one["id"], "name": one["name"], "duplicate_candidate_id": -1} for one in entities]
        return {"entity_resolutions": unmatched}
    if "EdgeDuplicate" in prompt.titles:
        return {"duplicate_facts": [], "contradicted_facts": []}
    if "EdgeTimestamps" in prompt.titles:
        return {"valid_at": None, "invalid_at": None}
    if "SummarizedEntities" in prompt.titles:
        return {"summaries": []}
    return None


def _section(prompt: Prompt, tag: str) -> str:
    found = re.search(rf"^<{tag}>\n(.*?)\n</{tag}>", prompt.user, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""
