"""LlamaIndex's fact block. Each message is one fact, and condensing keeps the newer half of the limit."""

import re

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import between, facts_in


def reply(prompt: Prompt) -> Answer | None:
    if prompt.user.startswith("You are a precise fact extraction system"):
        facts = facts_in(prompt.turns[0].text) if len(prompt.turns) > 1 else []
    elif prompt.user.startswith("You are a precise fact condensing system"):
        limit = int(re.findall(r"fewer than (\d+) facts", prompt.user)[0])
        held = re.findall("<fact>(.*?)</fact>", between(prompt.user, "<existing_facts>", "</existing_facts>"))
        facts = held[-(limit // 2) :]
    else:
        return None
    return f"<facts>{''.join(f'<fact>{fact}</fact>' for fact in facts)}</facts>"
