"""Agno's memory manager. Each message is added as one memory, and a search ranks by shared words."""

import re

from memcurve_models.scripted.prompt import Answer, Call, Prompt
from memcurve_models.scripted.rules._facts import facts_in

_MOST_FOUND = 50


def reply(prompt: Prompt) -> Answer | None:
    if prompt.system.startswith("You are a Memory Manager that is responsible"):
        last = prompt.turns[-1]
        facts = facts_in(last.text) if last.role in ("user", "assistant") else []
        return [Call("add_memory", {"memory": fact}) for fact in facts] or "Done."
    if prompt.system.startswith("Your task is to search through user memories"):
        asked = _words(prompt.user.partition("query: ")[2])
        shared = {key: len(asked & _words(text)) for key, text in re.findall(r"ID: (\S+)\nMemory: (.*)", prompt.system)}
        return {"memory_ids": sorted(filter(shared.get, shared), key=lambda key: -shared[key])[:_MOST_FOUND]}
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
