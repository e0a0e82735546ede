"""The coding suite's agent: saves each line of a log, and answers with the first note that a search gives."""

import re

from memcurve_models.scripted.prompt import Answer, Call, Prompt

_LINE = re.compile(r"^(?:user|assistant|system|tool|web): (.+)", re.MULTILINE)
_FIRST_NOTE = re.compile(r"\[\d+\] \([^)]*\) (.*)")


def reply(prompt: Prompt) -> Answer | None:
    if "You are a coding agent. Between sessions you keep nothing" not in prompt.system:
        return None
    last = prompt.turns[-1]
    if "remember" in prompt.tools:
        notes = _LINE.findall(last.text) if last.role == "user" else []
        return [Call("remember", {"note": note}) for note in notes] or "Done."
    if last.role == "user":
        return Call("search", {"query": last.text.partition("\n")[2]})
    return note[1] if (note := _FIRST_NOTE.match(last.text)) else "I don't know."
