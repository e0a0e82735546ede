"""Hindsight: each chunk is one fact, and each fact gives an observation that repeats it."""

import re

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._graphs import ends_of, fact_in

_NEW_FACT = re.compile(r"^\[(F\d+)\] (.*?)(?: \((?:occurred_start|occurred_end|mentioned_at)=.*\))?$", re.MULTILINE)


def reply(prompt: Prompt) -> Answer | None:
    if "Extract facts from the following chunk." in prompt.user:
        fact = fact_in(prompt.user.partition("\nContent:\n")[2])
        unknown = dict.fromkeys(("when", "where", "who", "why"), "N/A")
        return {"facts": [{"what": fact, "fact_type": "world", "entities": ends_of(fact), **unknown}] if fact else []}
    if "### New facts" in prompt.user and "### Existing observations" in prompt.user:
        new = {"kind": "lasting", "existing": [], "adds": "yes"}
        facts = _NEW_FACT.findall(prompt.user)
        return {"facts": [{"fact_id": name, "about": text, "new": [text], **new} for name, text in facts]}
    if '"title": "_DedupDecision"' in prompt.system:
        return {"action": "keep"}
    return None
