"""The lab's reader and judge: quotes the note that shares most words with the question, and accepts equal text."""

import json
import re

from memcurve_models.scripted.prompt import Answer, Prompt

_NOTE = re.compile(r"^\[(\d+)\] \([^)]*\) (.*)", re.MULTILINE)
_LONGEST_QUOTE = 300


def reply(prompt: Prompt) -> Answer | None:
    if prompt.system.startswith("Grade a proposed answer against the reference."):
        case = json.loads(prompt.turns[1].text)
        return "yes" if _words(case["reference"]) <= _words(case["proposed"]) else "no"
    if not prompt.system.startswith("Answer the question from the numbered notes"):
        return None
    notes, _, question = prompt.turns[3].text.rpartition("Question: ")
    asked = {word for word in _words(question) if len(word) > 3}
    number, text = max(_NOTE.findall(notes), key=lambda note: len(asked & _words(note[1])), default=("0", ""))
    quote = text[:_LONGEST_QUOTE] if asked & _words(text) else None
    if prompt.wants_json:
        return {"answer": quote, "cites": [int(number)] if quote else []}
    return quote or "Not mentioned"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
