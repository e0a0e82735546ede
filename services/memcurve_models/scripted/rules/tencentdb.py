"""TencentDB Agent Memory's extraction of facts, and its search for conflicts among them. Its prompts are Chinese."""

import json
import re

from memcurve_models.scripted.prompt import Answer, Prompt
from memcurve_models.scripted.rules._facts import facts_in

_NEW_MESSAGES = "【待提取的新消息】"
_MESSAGE_START = re.compile(r"^\[(\S+)\] \[\w+\] \[\S+\]: ", re.MULTILINE)
_NEW_MEMORY = re.compile(r"条新记忆 \(record_id: (\S+)\)")


def reply(prompt: Prompt) -> Answer | None:
    if _NEW_MESSAGES in prompt.user:
        _, *parts = _MESSAGE_START.split(prompt.user.partition(_NEW_MESSAGES)[2])
        messages = dict(zip(parts[::2], parts[1::2], strict=True))
        memories = [
            {"content": fact, "type": "episodic", "priority": 80, "source_message_ids": [message], "metadata": {}}
            for message, text in messages.items()
            for fact in facts_in(text)
        ]
        return json.dumps([{"scene_name": "conversation", "message_ids": list(messages), "memories": memories}])
    if records := _NEW_MEMORY.findall(prompt.user):
        return json.dumps([{"record_id": record, "action": "store", "target_ids": []} for record in records])
    return None
