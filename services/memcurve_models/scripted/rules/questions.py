"""For `memcurve questions`: the note with its longest word left out."""

import re

from memcurve_models.scripted.prompt import Answer, Prompt


def reply(prompt: Prompt) -> Answer | None:
    if not prompt.system.startswith("Write one question that the note answers"):
        return None
    note = next(turn.text for turn in reversed(prompt.turns) if turn.role == "user" and turn.text.startswith("Note: "))
    words = re.findall(r"\w+", note.removeprefix("Note: "))[:40]
    if len(words) < 3:
        return "NONE"
    gap = max(words, key=len)
    return f"Question: Fill the gap in {' '.join('_' if word == gap else word for word in words)}?\nAnswer: {gap}"
