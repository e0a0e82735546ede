"""LangMem's memory manager. Each message is added as one memory, and none is patched."""

import re

from memcurve_models.scripted.prompt import Answer, Call, Prompt
from memcurve_models.scripted.rules._facts import facts_in

_MESSAGE = re.compile(r"<session_[^>]+>\n(?:=+ \w+ Message =+)?(.*)</session_", re.DOTALL)


def reply(prompt: Prompt) -> Answer | None:
    if "You are a memory subroutine for an AI." not in prompt.system:
        return None
    message = _MESSAGE.search(prompt.user)
    return [Call("Memory", {"content": fact}) for fact in facts_in(message[1] if message else "")] or "Nothing new."
