"""ShareGPT: conversations whose turns have `from` and `value`, each a session."""

from collections.abc import Iterator

from pydantic import AliasChoices, BaseModel, Field

from memcurve_workloads.files import chats
from memcurve_workloads.files.columns import Columns, as_label
from memcurve_workloads.files.formats import ChatFormat
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.store import Store

_ROLES = {
    **dict.fromkeys(("chatgpt", "bing", "bard", "function_call", "tool_call"), "assistant"),
    **dict.fromkeys(("observation", "function_response", "tool_response"), "tool"),
}


class _Turn(BaseModel):
    speaker: str = Field(validation_alias=AliasChoices("from", "role"))
    value: object = Field(validation_alias=AliasChoices("value", "content", "text"))


class _Conversation(BaseModel):
    conversations: list[_Turn] = Field(validation_alias=AliasChoices("conversations", "items"))
    system: object = None
    user_id: object = None
    timestamp: chats.Time = Field(None, validation_alias=AliasChoices("timestamp", "created_at"))


def rows(records: Iterator[Record], _: Columns, __: Store) -> Iterator[Record]:
    for session, record in enumerate(records, 1):
        repairs, conversation = record.file.repairs, record.validate(_Conversation)
        repairs[chats.INSTRUCTIONS] += bool(conversation.system)
        repairs["conversations with no text, dropped"] += not conversation.conversations
        agent, time = as_label(conversation.user_id, record, "user_id") or "user", conversation.timestamp
        for number, turn in enumerate(conversation.conversations, 1):
            message = Record(record.file, f"{record.place}, message {number}", {})
            source = chats.source_of(_ROLES.get(turn.speaker.lower(), turn.speaker), message)
            written = chats.text_of(turn.value, message)
            text = chats.after_thinking(written) if source == "assistant" else written
            repairs[chats.REASONING] += text != written
            if text.strip():
                yield chats.row(message, text, source, str(session), time, agent=agent)
                time = None
            else:
                repairs[chats.EMPTY_MESSAGES] += 1


FORMAT = ChatFormat(
    "sharegpt",
    lambda first: (
        ("text" not in first and isinstance(first.get("conversations"), list))
        or bool(chats.first_in(first, "items").keys() >= {"from", "value"})
    ),
    rows,
)
