"""A conversation of a ChatGPT export."""

from pydantic import BaseModel

from memcurve_workloads.files import chats
from memcurve_workloads.files.records import RESTORE, Record

# Some models' summaries of their reasoning are exported as the messages of a tool.
_REASONING_TOOL = "a8km123"
_REASONING_TYPES = ("thoughts", "reasoning_recap")
_HIDDEN_TYPES = ("user_editable_context", "model_editable_context")
_WEB_TYPES = ("tether_quote", "tether_browsing_display", "sonic_webpage")


class _Author(BaseModel):
    role: str
    name: object = None


class _Content(BaseModel):
    content_type: str = "text"
    parts: object = None
    text: object = None
    result: object = None


class _Metadata(BaseModel):
    is_visually_hidden_from_conversation: bool | None = None
    is_thinking_preamble_message: object = None
    initial_text: object = None
    finished_text: object = None


class _Message(BaseModel):
    author: _Author
    content: _Content | None = None
    create_time: chats.Time = None
    metadata: _Metadata | None = None
    channel: object = None


class _Node(BaseModel):
    parent: str | None = None
    message: _Message | None = None


class _Conversation(BaseModel):
    mapping: dict[str, _Node]
    current_node: str | None = None
    create_time: chats.Time = None


def conversation(record: Record) -> chats.Conversation:
    exported = record.validate(_Conversation)
    messages = [fields for message in _on_screen(exported, record) if (fields := _fields(message, record))]
    return chats.Conversation(messages, chats.time_of(exported.create_time, record))


def _on_screen(exported: _Conversation, record: Record) -> list[_Message]:
    parents = {key: node.parent for key, node in exported.mapping.items()}
    messages = {key: node.message for key, node in exported.mapping.items() if node.message}
    leaf = exported.current_node
    if parents and leaf not in parents:
        if len(parents) > 1 and set(parents.values()) == {None}:
            raise record.error(f"no node names its parent, so their order is unknown. {RESTORE}")
        record.file.repairs["conversations with no current_node, followed to their last leaf"] += 1
        leaf = chats.newest_leaf(parents, {key: message.create_time for key, message in messages.items()}, record)
    shown = [messages[key] for key in chats.branch(parents, leaf, record) if key in messages]
    record.file.repairs[chats.ABANDONED] += len(messages) - len(shown)
    return shown


def _fields(message: _Message, record: Record) -> dict[str, str] | None:
    content = message.content or _Content()
    hidden = message.metadata and message.metadata.is_visually_hidden_from_conversation
    if hidden or content.content_type in _HIDDEN_TYPES:
        dropped = "hidden messages, dropped"
    elif content.content_type in _REASONING_TYPES or (content.content_type == "text" and _is_reasoning(message)):
        dropped = chats.REASONING
    elif text := chats.text_of([content.parts, content.text, content.result], record):
        source = "web" if content.content_type in _WEB_TYPES else chats.source_of(message.author.role, record)
        return {"text": text, "source": source, "time": chats.time_of(message.create_time, record)}
    else:
        dropped = chats.EMPTY_MESSAGES
    record.file.repairs[dropped] += 1
    return None


def _is_reasoning(message: _Message) -> bool:
    metadata = message.metadata or _Metadata()
    return bool(
        message.author.name == _REASONING_TOOL
        or (message.author.role == "tool" and metadata.initial_text and metadata.finished_text)
        or message.channel == "analysis"
        or metadata.is_thinking_preamble_message
    )


FORMAT = chats.export_format("chatgpt", "mapping", conversation)
