"""A conversation of a Claude export."""

from pydantic import BaseModel

from memcurve_workloads.files import chats
from memcurve_workloads.files.records import RESTORE, Record, quoted

_ROOT = "00000000-0000-4000-8000-000000000000"
_SPOKEN = ("text", "voice_note")
_DROPPED = {
    "thinking": chats.REASONING,
    "redacted_thinking": chats.REASONING,
    "tool_use": chats.TOOL_CALLS,
    "tool_result": chats.TOOL_RESULTS,
    "image": chats.FILES,
}


class Block(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: str
    created_at: chats.Time = None
    content: list[Block] | None = None
    text: str | None = None
    """All that older exports have. In newer ones it holds the thinking too."""
    attachments: list[object] | None = None
    files: list[object] | None = None
    files_v2: list[object] | None = None


class _Account(BaseModel):
    uuid: str | None = None


class _Conversation(BaseModel):
    chat_messages: list[_Message]
    created_at: chats.Time = None
    current_leaf_message_uuid: str | None = None
    account: _Account | None = None


def conversation(record: Record) -> chats.Conversation:
    """A team's export has several accounts, each of which is an agent."""
    exported = record.validate(_Conversation)
    messages = [fields for message in _on_screen(exported, record) if (fields := _fields(message, record))]
    account = exported.account.uuid if exported.account else None
    return chats.Conversation(messages, chats.time_of(exported.created_at, record), account or "user")


def _on_screen(exported: _Conversation, record: Record) -> list[_Message]:
    listed = exported.chat_messages
    messages = {message.uuid or str(number): message for number, message in enumerate(listed)}
    if not any(message.parent_message_uuid in messages for message in listed):
        return listed
    if len(messages) < len(listed):
        raise record.error(f"two messages have one uuid. {RESTORE}")
    # A message whose parent was not exported follows the one before it.
    known = {_ROOT, *messages}
    parents = {
        key: message.parent_message_uuid if message.parent_message_uuid in known else before
        for (key, message), before in zip(messages.items(), [None, *messages], strict=False)
    }
    leaf = exported.current_leaf_message_uuid
    if leaf not in messages:
        leaf = chats.newest_leaf(parents, {key: message.created_at for key, message in messages.items()}, record)
    shown = [messages[key] for key in chats.branch(parents, leaf, record)]
    record.file.repairs[chats.ABANDONED] += len(messages) - len(shown)
    return shown


def _fields(message: _Message, record: Record) -> dict[str, str] | None:
    repairs = record.file.repairs
    repairs["attached documents and pasted texts, dropped"] += len(message.attachments or ())
    repairs[chats.FILES] += len(message.files or message.files_v2 or ())
    if not (parts := spoken(message.content or [Block(text=message.text)], record)):
        repairs[chats.EMPTY_MESSAGES] += 1
        return None
    source = chats.source_of(message.sender, record)
    return {"text": "\n".join(parts), "source": source, "time": chats.time_of(message.created_at, record)}


def spoken(blocks: list[Block], record: Record) -> list[str]:
    """The words among a message's blocks. The others are counted."""
    for block in blocks:
        if block.type not in _SPOKEN:
            record.file.repairs[_DROPPED.get(block.type) or f"blocks of the type {quoted(block.type)}, dropped"] += 1
    return [block.text for block in blocks if block.type in _SPOKEN and block.text and block.text.strip()]


FORMAT = chats.export_format("claude", "chat_messages", conversation)
