"""Cognee: each chunk is one edge between two of its words."""

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._graphs import ends_of, fact_in


def reply(prompt: Prompt) -> Answer | None:
    # For a model that it does not know, it puts the schema in the prompt.
    if "KnowledgeGraph" not in prompt.titles and '"source_node_id"' not in prompt.text:
        return None
    fact = fact_in(next(turn.text for turn in prompt.turns if turn.role == "user"))
    names = ends_of(fact)
    ends = dict(zip(("source_node_id", "target_node_id"), names, strict=False))
    return {
        "nodes": [{"id": name, "name": name, "type": "Word", "description": name} for name in names],
        "edges": [ends | {"relationship_name": "mentions", "description": fact}] if ends else [],
    }
