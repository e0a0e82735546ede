"""A reply in OpenAI's formats: whole, or as server-sent events."""

import secrets
import time
from typing import Any

import orjson

from memcurve_models.chat.wire import Reply


def completion(reply: Reply, model: str) -> bytes:
    choice = {"index": 0, "message": _message(reply), "logprobs": None, "finish_reason": reply.finish_reason}
    return orjson.dumps(_head("chat.completion", model) | {"choices": [choice], "usage": _usage(reply)})


def events(reply: Reply, model: str, *, with_usage: bool) -> bytes:
    """The whole message in one chunk. It was awaited whole, so that it could be retried and counted."""
    head, delta = _head("chat.completion.chunk", model), _message(reply)
    if reply.tool_calls:
        delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(reply.tool_calls)]
    chunks = [
        head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]},
        *([head | {"choices": [], "usage": _usage(reply)}] if with_usage else []),
    ]
    return b"".join(b"data: " + orjson.dumps(chunk) + b"\n\n" for chunk in chunks) + b"data: [DONE]\n\n"


def _head(kind: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _message(reply: Reply) -> dict[str, Any]:
    return {
        "role": "assistant",
        "content": reply.text,
        **({"tool_calls": reply.tool_calls} if reply.tool_calls else {}),
    }


def _usage(reply: Reply) -> dict[str, int]:
    # OpenAI's clients require numbers here. The meter keeps "unknown" apart from zero.
    prompt, generated = reply.prompt_tokens or 0, reply.completion_tokens or 0
    return {"prompt_tokens": prompt, "completion_tokens": generated, "total_tokens": prompt + generated}
