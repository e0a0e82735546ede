"""mem0 2's extraction, and the two calls of mem0 1. Each message is added as one fact, and nothing is revised."""

import ast
import re

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import between, facts_in

_FACTS_TO_FILE = re.compile(r"deleted in the memory\.\s+```\s+(\[.*\])\s+```")


def reply(prompt: Prompt) -> Answer | None:
    if "You are a Memory Extractor" in prompt.system:
        message = between(prompt.user, "## New Messages\n", "## Observation Date").partition(": ")[2]
        return {"memory": [{"id": "0", "text": fact} for fact in facts_in(message)]}
    if prompt.system.startswith("You are a Personal Information Organizer"):
        return {"facts": facts_in(prompt.user.partition("user: ")[2])}
    if prompt.user.startswith("You are a smart memory manager") and (facts := _FACTS_TO_FILE.search(prompt.user)):
        return {"memory": [{"id": "new", "text": fact, "event": "ADD"} for fact in ast.literal_eval(facts[1])]}
    return None
