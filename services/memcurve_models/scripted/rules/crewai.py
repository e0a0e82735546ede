"""CrewAI's memory. Each message is one memory of middling importance, and none is merged."""

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import between, facts_in


def reply(prompt: Prompt) -> Answer | None:
    if prompt.system.startswith("You extract discrete, reusable memory statements"):
        return {"memories": facts_in(between(prompt.user, "Content:\n", "\n\nExtract memory statements"))}
    if prompt.system.startswith("You analyze content to be stored in a hierarchical memory"):
        return {"suggested_scope": "/", "categories": [], "importance": 0.5}
    if prompt.system.startswith("You are comparing new content against existing memories"):
        return {"actions": [], "insert_new": True}
    if prompt.system.startswith("You analyze a query for searching memory"):
        return {"complexity": "simple", "recall_queries": facts_in(between(prompt.user, "Query: ", "\n\nAvailable"))}
    return None
