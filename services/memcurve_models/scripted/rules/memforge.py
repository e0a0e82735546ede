"""MemForge's summary of a batch of events."""

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import between, facts_in

_LONGEST_SUMMARY = 5000


def reply(prompt: Prompt) -> Answer | None:
    if not prompt.system.startswith("You are a memory consolidation engine"):
        return None
    events = between(prompt.user, "<memory_events>", "</memory_events>").split("\n\n---\n\n")
    facts = [fact for event in events for fact in facts_in(event)]
    return {"summary": " ".join(facts)[:_LONGEST_SUMMARY] or "Nothing happened.", "keyFacts": facts[:10]}
