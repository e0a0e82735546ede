"""TrustGraph, with the lab's prompts: each chunk defines one of its words, and joins that to another."""

import json

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import between
from memcurve_models.scripted.rules._graphs import ends_of, fact_in

# It sends its system prompt at the head of the user's turn.
_SYSTEM = "You build and consult a knowledge graph.\n\n"


def reply(prompt: Prompt) -> Answer | None:
    if not prompt.user.startswith(_SYSTEM):
        return None
    task = prompt.user.removeprefix(_SYSTEM)
    if task.startswith("Name the entities"):
        return fact_in(between(task, "<question>\n", "\n</question>")) or "nothing"
    if task.startswith("Answer the question"):
        first = between(task, "<statements>\n", "</statements>").partition("\n")[0]
        return first.split(" | ", 2)[-1].strip() or "I do not know."
    fact = fact_in(between(task, "<text>\n", "\n</text>"))
    ends = ends_of(fact)
    if task.startswith("Define the entities"):
        return json.dumps({"entity": ends[-1] if ends else fact, "definition": fact}) if fact else ""
    if task.startswith("List the relationships"):
        edge = dict(zip(("subject", "object"), ends, strict=False)) | {"predicate": "mentions", "object-entity": True}
        return json.dumps(edge) if ends else ""
    return None
